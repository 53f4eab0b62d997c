//go:build soak

package groups

import "testing"

func TestTheSQLSuiteOnThreeNodes(t *testing.T) { suiteOnThreeNodes(t, 1, 4) }

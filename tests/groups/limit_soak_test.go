//go:build soak

package groups

import "testing"

// TestLimits needs a machine that can move 70 MB a second through the proxies.
func TestLimits(t *testing.T) { testLimits(newSite(t), 20, 50, 12) }

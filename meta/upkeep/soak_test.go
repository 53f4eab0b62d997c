//go:build soak

package upkeep

import "testing"

func TestMillionLabelsInSharedCommits(t *testing.T) { manyLabels(t, 1_000_000, 64) }

func TestMillionLabelsOneEach(t *testing.T) { manyLabels(t, 1_000_000, 1) }

// Package model checks concurrent writes against tables in memory.
//
// Clients on three compute groups send random writes over MySQL and HTTP, while the store
// stalls and fails, nodes die, and checkpoints and clean-ups run. Each client is a user of
// its own, so SHOW HISTORY tells the order of the commits. The model in model_test.go takes
// them in that order, and every version of every table must match it.
//
// A seed fixes each client's dice, but not the order in which they meet. So a failure
// prints the commits that led to it, and may need several runs to come again.
package model

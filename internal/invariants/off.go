//go:build !race && !invariants

// Package invariants switches on checks that catch Rowmill's own bugs and cost too much for normal use.
package invariants

// Enabled is true under the race detector and the build tag "invariants".
const Enabled = false

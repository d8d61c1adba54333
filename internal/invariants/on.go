//go:build race || invariants

package invariants

// Enabled is true under the race detector and the build tag "invariants".
const Enabled = true

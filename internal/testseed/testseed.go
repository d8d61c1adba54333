// Package testseed fixes the seed of a test binary's rapid properties, unless -rapid.seed gives another.
// It is imported for that effect alone.
package testseed

import (
	"flag"

	_ "pgregory.net/rapid" // which defines the flag
)

func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}

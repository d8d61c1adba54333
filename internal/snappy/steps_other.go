//go:build !amd64 || purego

package snappy

const accelerated = false

func decodeShort(_, _ []byte, _, _ int, _ *[256]element) (_, _ int) { panic("unreachable") }

func encodeSteps(_, _ []byte, _ []stream, _ int) int { panic("unreachable") }

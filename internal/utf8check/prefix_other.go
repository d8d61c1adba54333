//go:build !amd64 || purego

package utf8check

func validPrefix([]byte) (n int, ok bool) { return 0, true }

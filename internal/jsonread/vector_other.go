//go:build !amd64 || purego

package jsonread

func simpleMembers(k *key, _ *byte, i, _ int) (last *key, at int, ended bool) { return k, i, false }

func balanced(text []byte) int { return balancedPortable(text) }

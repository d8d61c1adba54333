package jsonread

func simpleMembers(k *key, _ *byte, i, _ int) (last *key, at int, ended bool) { return k, i, false }

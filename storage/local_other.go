//go:build !linux

package storage

import "os"

func startWriteback(*os.File) {}

func hasWriter(string) bool { return false }

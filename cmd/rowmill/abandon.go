package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/rowmill/rowmill/batch"
)

// abandon ends an instance for good. It deletes the folders that it staged on this machine, and names the rest.
func abandon(ctx context.Context, repo batch.Repository, e batch.Execution) error {
	err := batch.Abandon(ctx, repo, e.Name, e.Params)
	if err != nil {
		return err
	}
	for _, leftover := range e.Leftovers {
		if folder, ok := stagedFolder(leftover); ok {
			err = errors.Join(err, os.RemoveAll(folder))
		} else {
			say("still staged: %s", leftover)
		}
	}
	return err
}

// stagedFolder returns the local folder that ends a leftover's text. Its name holds the run's random ID.
func stagedFolder(leftover string) (string, bool) {
	parts := strings.Split(leftover, ": ")
	folder := parts[len(parts)-1]
	if !filepath.IsAbs(folder) || !strings.HasPrefix(filepath.Base(folder), ".rowmill-job-") {
		return "", false
	}
	info, err := os.Lstat(folder)
	return folder, err == nil && info.IsDir()
}

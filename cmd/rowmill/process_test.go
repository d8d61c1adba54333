//go:build unix

package main

import (
	"bufio"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// inFolder returns the command, with a working and temporary folder of its own.
func inFolder(t *testing.T, args ...string) (cmd *exec.Cmd, stderr *bytes.Buffer) {
	cmd, stderr = exec.CommandContext(t.Context(), "rowmill", args...), new(bytes.Buffer)
	cmd.Dir, cmd.Stderr = t.TempDir(), stderr
	cmd.Env = append(os.Environ(), "TMPDIR="+cmd.Dir)
	return cmd, stderr
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAClosedPipeEndsItQuietly(t *testing.T) {
	for _, args := range []string{"convert in.csv - --to ndjson", "convert in.csv - --to arrow", "show in.csv --limit 20000"} {
		cmd, stderr := inFolder(t, append(strings.Fields(args), "--quiet")...)
		must(t, writeRows(filepath.Join(cmd.Dir, "in.csv"), 50_000))
		stdout, err := cmd.StdoutPipe()
		must(t, err)
		must(t, cmd.Start())
		_, err = bufio.NewReader(stdout).ReadByte()
		must(t, err)
		must(t, stdout.Close())
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != exitClosedPipe || stderr.Len() > 0 || staged(cmd.Dir) != nil {
			t.Errorf("%s: %v, said %q and left %q", args, err, stderr, staged(cmd.Dir))
		}
	}
}

func TestAnInterruptLeavesNothing(t *testing.T) {
	cmd, stderr := inFolder(t, "convert", "-", "out.csv", "--from", "ndjson", "--quiet")
	stdin, err := cmd.StdinPipe()
	must(t, err)
	must(t, cmd.Start())
	for staged(cmd.Dir) == nil {
		_, err := stdin.Write(bytes.Repeat([]byte(`{"a":1}`+"\n"), 10_000))
		must(t, err)
	}
	must(t, cmd.Process.Signal(os.Interrupt)) // with its input still open
	err = cmd.Wait()
	left, _ := os.ReadDir(cmd.Dir)
	if cmd.ProcessState.ExitCode() != exitInterrupted || stderr.String() != "rowmill: interrupted\n" || len(left) > 0 {
		t.Errorf("%v, said %q and left %v", err, stderr, left)
	}
}

func TestOutputRedirectedToTheInputIsRefused(t *testing.T) {
	cmd, stderr := inFolder(t, "convert", "in.csv", "-", "--to", "csv")
	path := filepath.Join(cmd.Dir, "in.csv")
	must(t, writeRows(path, 1))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	cmd.Stdout = file
	err = cmd.Run()
	must(t, file.Close())
	if after, _ := os.ReadFile(path); cmd.ProcessState.ExitCode() != exitUsage || !slices.Equal(after, []byte("id,name\n0,row 0\n")) {
		t.Errorf("%v, said %q and left %q", err, stderr, after)
	}
}

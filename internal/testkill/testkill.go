// Package testkill runs a test binary again as a victim: a process that does a job and may be killed in it.
package testkill

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"testing"
)

const planVariable = "ROWMILL_TEST_VICTIM"

// Serve belongs in TestMain. In a victim it carries out the plan and exits; elsewhere it returns at once.
func Serve[P any](run func(plan P) error) {
	encoded := os.Getenv(planVariable)
	if encoded == "" {
		return
	}
	var plan P
	err := json.Unmarshal([]byte(encoded), &plan)
	if err == nil {
		err = run(plan)
	}
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}

// Command returns a victim, which is given the plan as JSON.
func Command(t testing.TB, plan any) *exec.Cmd {
	t.Helper()
	encoded, err := json.Marshal(plan)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), planVariable+"="+string(encoded), "GORACE=atexit_sleep_ms=0")
	return cmd
}

// Count runs a victim, and returns the number that it prints at its end, or 0 if it was killed.
func Count(t testing.TB, plan any) (n int64) {
	t.Helper()
	out, err := Command(t, plan).CombinedOutput()
	if err != nil && len(out) == 0 {
		return 0
	}
	if _, scanErr := fmt.Sscan(string(out), &n); err != nil || scanErr != nil {
		t.Fatalf("%+v: %v: %s", plan, err, out)
	}
	return n
}

// Die kills this process, and does not return.
func Die() {
	self, err := os.FindProcess(os.Getpid())
	if err == nil {
		err = self.Kill()
	}
	if err != nil {
		log.Fatal(err)
	}
	select {}
}

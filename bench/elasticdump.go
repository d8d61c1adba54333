package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/rowmill/rowmill/bench/job"
	"github.com/rowmill/rowmill/internal/testservice/conda"
)

func hasNPM() bool {
	_, err := exec.LookPath("npm")
	return err == nil
}

// installElasticdump returns the package's folder, after installing it beside the conda environments if need be.
func installElasticdump(ctx context.Context) (string, error) {
	prefix, err := conda.Env{Name: "elasticdump"}.Prefix()
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(filepath.Join(prefix, "package-lock.json")); err != nil { // npm writes it last
		_, err := output(exec.CommandContext(ctx, "npm", "install", "--prefix", prefix,
			"--no-update-notifier", "--no-audit", "--no-fund", "--ignore-scripts", "elasticdump@6.125.1"))
		if err != nil {
			return "", fmt.Errorf("install it: %w", err)
		}
	}
	return filepath.Join(prefix, "node_modules", "elasticdump"), nil
}

// timedElasticdump loads the package before it starts the clock, and prints a [job.Timing].
// Like the others, it ends with one refresh, in which the server writes out what it has indexed.
const timedElasticdump = `
const home = process.argv[1];
for (const part of ['elasticdump.js', 'lib/transports/elasticsearch.js', 'lib/transports/file.js']) require(home + '/' + part);
const start = performance.now(), before = process.cpuUsage();
process.on('exit', () => {
  const cpu = process.cpuUsage(before), seconds = micros => (micros / 1e6).toFixed(6);
  console.log('real', seconds(1000 * (performance.now() - start)), 'user', seconds(cpu.user), 'sys', seconds(cpu.system));
});
const target = process.argv.find(arg => arg.startsWith('--output=http'));
if (target) process.once('beforeExit', () => require('http').request(target.slice('--output='.length) + '/_refresh', {method: 'POST'},
  reply => process.exit(reply.statusCode == 200 ? process.exitCode : 1)).end());
require(home + '/bin/elasticdump');`

// elasticdump runs with large requests. Tuned, it has several under way, and no throttle or refresh after each.
func elasticdump(task string, tuned bool) entrant {
	name, options := "elasticdump", []string{"--limit=5000", "--quiet"}
	if tuned {
		name, options = "elasticdump, tuned", append(options, "--throttleInterval=0", "--noRefresh")
	}
	if tuned && task != "export" {
		options = append(options, "--concurrency=4")
	}
	return entrant{name, func(ctx context.Context, _ *arena, j job.Job) (*exec.Cmd, error) {
		home, err := installElasticdump(ctx)
		source, target := "--input="+j.Database+"/"+job.SourceIndex, "--output="+j.Database+"/"+job.TargetIndex
		args := map[string][]string{
			"import": {"--input=" + j.Input, target, "--transform=doc._source = {...doc}; doc._id = doc.order_id"},
			"export": {source, "--output=" + j.Output, "--sourceOnly"},
			"copy":   {source, target},
		}[task]
		return exec.CommandContext(ctx, "node", slices.Concat([]string{"-e", timedElasticdump, "--", home}, options, args)...), err
	}}
}

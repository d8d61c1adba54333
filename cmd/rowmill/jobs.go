package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/adapter/htmlreport"
	"github.com/rowmill/rowmill/batch"
)

// shortID is how much of an instance's ID a list shows.
const shortID = 8

// An operator runs the subcommands of "rowmill jobs".
type operator struct {
	repository string
	json       bool
	html       bool
	olderThan  string
	database   string
}

func jobsCommand() *cobra.Command {
	var o operator
	jobs := &cobra.Command{
		Use:   "jobs",
		Short: "List, stop and clear the jobs in a repository",
		Long: `List, stop and clear the jobs in a repository: those of "convert --resume", or of your own programs.
An ID is an instance's, or enough of its start to tell it from the others.`,
		Example: `  rowmill jobs list -r jobs.db
  rowmill jobs show 4WZ7 -r jobs.db --html > run.html
  rowmill jobs prune --older-than 30d -r postgres://localhost/shop`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	repositoryFlag(jobs.PersistentFlags(), &o.repository)
	jobs.PersistentFlags().BoolVar(&o.json, "json", false, "print JSON")
	add := func(use, short string, args cobra.PositionalArgs, do func(context.Context, batch.Repository, string) error) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Args: args, ValidArgsFunction: cobra.NoFileCompletions}
		cmd.RunE = action(func(ctx context.Context, s *session, args []string) error {
			repo, err := openRepository(ctx, s, o.repository, false)
			if err != nil {
				return err
			}
			return do(ctx, repo, strings.Join(args, ""))
		})
		jobs.AddCommand(cmd)
		return cmd
	}
	add("list [JOB]", "List the instances, oldest first", cobra.MaximumNArgs(1), o.list)
	show := add("show ID", "Show each execution of an instance, with its steps", takes("ID"), o.show)
	add("stop ID", "Ask a running instance to stop at its next checkpoint", takes("ID"), o.stop)
	abandon := add("abandon ID", "End an unfinished instance for good, and delete what it staged", takes("ID"), o.abandon)
	prune := add("prune [JOB]", "Forget old instances that completed or were abandoned; they can then run again", cobra.MaximumNArgs(1), o.prune)

	abandon.Flags().StringVar(&o.database, "database", "", "the postgres:// `URL` where it staged tables (default the repository's)")
	show.Flags().BoolVar(&o.html, "html", false, "print a report as one HTML page")
	show.MarkFlagsMutuallyExclusive("html", "json")
	prune.Flags().StringVar(&o.olderThan, "older-than", "", "the least `age` since an instance ended, such as 30d or 12h")
	cobra.CheckErr(prune.MarkFlagRequired("older-than"))
	return jobs
}

func (o *operator) list(ctx context.Context, repo batch.Repository, job string) error {
	latest, err := batch.Latest(ctx, repo, job)
	if err != nil {
		return err
	}
	if o.json {
		return printJSON(append([]batch.Execution{}, latest...))
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "id\tjob\tstatus\tstarted\tread\twritten\tparameters")
	for _, e := range latest {
		fmt.Fprintf(table, "%.*s\t%s\t%s\t%s\t%d\t%d\t%s\n", shortID, e.InstanceID, e.Name, e.Status,
			e.Started.Local().Format(time.DateTime), e.Total.Read, e.Total.Written, e.Params.Text())
	}
	return table.Flush()
}

func (o *operator) show(ctx context.Context, repo batch.Repository, id string) error {
	executions, err := batch.Executions(ctx, repo, id)
	switch {
	case err != nil:
		return err
	case o.json:
		return printJSON(executions)
	case o.html:
		return htmlreport.Write(ctx, os.Stdout, repo, id)
	}
	var texts []string
	for _, e := range executions {
		texts = append(texts, e.String())
	}
	_, err = fmt.Println(strings.Join(texts, "\n\n"))
	return err
}

func (o *operator) stop(ctx context.Context, repo batch.Repository, id string) error {
	return o.change(ctx, repo, id, func(e batch.Execution) error { return batch.Stop(ctx, repo, e.Name, e.Params) })
}

// abandon can be repeated, for what an earlier call could not reach.
func (o *operator) abandon(ctx context.Context, repo batch.Repository, id string) (err error) {
	var s session
	defer func() { err = errors.Join(err, s.close()) }()
	var db database
	if address := cmp.Or(o.database, o.repository, os.Getenv(repositoryVariable)); isPostgres(address) {
		if db, err = openDatabase(ctx, &s, address); err != nil {
			return err
		}
	} else if o.database != "" {
		return usagef("--database must be a postgres:// URL")
	}
	return o.change(ctx, repo, id, func(e batch.Execution) error {
		if e.Status != batch.Abandoned {
			if err := batch.Abandon(ctx, repo, e.Name, e.Params); err != nil {
				return err
			}
		}
		return removeLeftovers(ctx, e, db.pool)
	})
}

// change applies a call to an instance, and prints the state that it is in afterwards.
func (o *operator) change(ctx context.Context, repo batch.Repository, id string, call func(batch.Execution) error) error {
	e, err := lastExecution(ctx, repo, id)
	if err == nil {
		err = call(e)
	}
	if err == nil {
		e, err = lastExecution(ctx, repo, e.InstanceID)
	}
	switch {
	case err != nil:
		return err
	case o.json:
		return printJSON(e)
	}
	_, err = fmt.Printf("%.*s %s\n", shortID, e.InstanceID, e.Status)
	return err
}

func lastExecution(ctx context.Context, repo batch.Repository, id string) (batch.Execution, error) {
	executions, err := batch.Executions(ctx, repo, id)
	if err != nil {
		return batch.Execution{}, err
	}
	return executions[len(executions)-1], nil
}

func (o *operator) prune(ctx context.Context, repo batch.Repository, job string) error {
	age, err := time.ParseDuration(o.olderThan)
	if text, ok := strings.CutSuffix(o.olderThan, "d"); ok {
		var days uint64
		days, err = strconv.ParseUint(text, 10, 16)
		age = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || age < 0 {
		return usagef("--older-than is %q, and must be an age such as 30d or 12h", o.olderThan)
	}
	pruned, err := batch.Prune(ctx, repo, job, time.Now().Add(-age))
	switch {
	case err != nil:
		return err
	case o.json:
		return printJSON(map[string]int{"pruned": pruned})
	}
	_, err = fmt.Println("pruned", count(int64(pruned), "instance"))
	return err
}

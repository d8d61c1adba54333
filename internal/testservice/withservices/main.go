// Command withservices runs a command while the servers that the tests need are up:
//
//	go run ./internal/testservice/withservices -- go test ./adapter/...
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/rowmill/rowmill/internal/testservice"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("withservices: ")
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("usage: withservices -- command [argument ...]")
	}
	// A reader that leaves early, such as head, must not end us before the servers.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := testservice.Run(ctx, flag.Args(), os.Stdout, os.Stderr)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

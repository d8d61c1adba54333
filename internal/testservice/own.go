package testservice

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// A Server is a server of the caller's own. Its methods must not be called at once.
type Server struct {
	Address string // in the form of the service's environment variable

	service     service
	prefix, dir string
	running     *process
}

func (s service) own(ctx context.Context, log io.Writer) (own *Server, err error) {
	own = &Server{service: s}
	if own.prefix, err = s.env.Install(ctx, log); err != nil {
		return nil, err
	}
	if own.dir, err = os.MkdirTemp("", "rowmill-"+s.name+"-"); err != nil {
		return nil, err
	}
	if err := own.Restart(ctx); err != nil {
		return nil, errors.Join(err, own.Stop())
	}
	own.Address = own.running.address
	return own, nil
}

// Program returns the path of a program that was installed with the server, such as "psql".
func (s *Server) Program(name string) string { return filepath.Join(s.prefix, "bin", name) }

// Restart ends the server as a crash would, and returns once it has recovered, at the same address.
// The server then ends with ctx.
func (s *Server) Restart(ctx context.Context) (err error) {
	s.kill()
	s.running, err = s.service.start(ctx, s.prefix, s.dir)
	return err
}

// Stop ends the server and removes its data.
func (s *Server) Stop() error {
	s.kill()
	return os.RemoveAll(s.dir)
}

func (s *Server) kill() {
	if s.running != nil {
		s.running.stop()
	}
}

// keptPort finds a port for a server that cannot choose its own, and keeps it in dir for a restart.
func keptPort(dir string) (string, error) {
	path := filepath.Join(dir, "port")
	if port, err := os.ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
		return string(port), err
	}
	port, err := freePort()
	if err != nil {
		return "", err
	}
	return port, os.WriteFile(path, []byte(port), 0o600)
}

// portOnceLogged returns the [keptPort] of a server whose log has the words that show it to be ready.
func portOnceLogged(dir, ready string) (string, error) {
	log, err := os.ReadFile(filepath.Join(dir, "server.log"))
	if err != nil {
		return "", err
	}
	if !strings.Contains(string(log), ready) {
		return "", errors.New("still starting")
	}
	return keptPort(dir)
}

// freePort stays below the ports that the system hands out, any of which another test may be given
// while the server starts or restarts.
func freePort() (port string, err error) {
	const first, count, attempts = 12_000, 20_000, 100
	for range attempts {
		port = strconv.Itoa(first + rand.IntN(count))
		var listener net.Listener
		if listener, err = net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			return port, listener.Close()
		}
	}
	return "", err
}

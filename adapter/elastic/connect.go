package elastic

import (
	"cmp"
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/elastic/elastic-transport-go/v8/elastictransport"
)

// A Client is a [Transport] to one server. Flows may share it.
type Client struct {
	address     string // without credentials
	transport   Transport
	connections *http.Transport
}

// An Option says how [Connect] reaches a server.
type Option func(*settings) error

type settings struct {
	credentials []elastictransport.Option
	tls         *tls.Config
	compress    bool
}

// BasicAuth signs in with a user's name and password.
func BasicAuth(user, password string) Option {
	return func(s *settings) error {
		if user == "" || password == "" {
			return errors.New("the user's name or password is empty")
		}
		s.credentials = append(s.credentials, elastictransport.WithBasicAuth(user, password))
		return nil
	}
}

// APIKey signs in with an Elasticsearch API key, in its encoded (Base64) form.
func APIKey(key string) Option {
	return func(s *settings) error {
		if key == "" {
			return errors.New("the API key is empty")
		}
		s.credentials = append(s.credentials, elastictransport.WithAPIKey(key))
		return nil
	}
}

// CACert trusts the certificates in pem, in place of the system's.
func CACert(pem []byte) Option {
	return func(s *settings) error {
		s.tls = &tls.Config{RootCAs: x509.NewCertPool()}
		if !s.tls.RootCAs.AppendCertsFromPEM(pem) {
			return errors.New("CACert was given no PEM certificate")
		}
		return nil
	}
}

// Compress sends requests and asks for replies in gzip. It pays on a slow network; on a fast one
// the server spends more on it than is saved.
func Compress() Option {
	return func(s *settings) error {
		s.compress = true
		return nil
	}
}

// ConnectCloud is like [Connect] for the deployment that an Elastic Cloud ID names.
func ConnectCloud(ctx context.Context, cloudID string, options ...Option) (*Client, error) {
	address, err := cloudAddress(cloudID)
	if err != nil {
		return nil, fmt.Errorf("elastic.ConnectCloud: %w", err)
	}
	return Connect(ctx, address, options...)
}

// cloudAddress decodes name:base64(domain[:port]$deployment[:port]$…).
func cloudAddress(id string) (string, error) {
	decoded, err := base64.StdEncoding.DecodeString(id[strings.LastIndexByte(id, ':')+1:])
	parts := strings.Split(string(decoded), "$")
	if err != nil || len(parts) < 2 || parts[0] == "" || parts[1] == "" || strings.ContainsAny(parts[0]+parts[1], "/@") {
		return "", errors.New("that is not a Cloud ID")
	}
	domain, sharedPort, _ := strings.Cut(parts[0], ":")
	deployment, ownPort, _ := strings.Cut(parts[1], ":")
	return "https://" + net.JoinHostPort(deployment+"."+domain, cmp.Or(ownPort, sharedPort, "443")), nil
}

// Connect checks that a server answers at address, an http or https URL that may hold a user's
// name and password, and returns a client for it.
func Connect(ctx context.Context, address string, options ...Option) (*Client, error) {
	client, err := newClient(address, options)
	if err != nil {
		return nil, fmt.Errorf("elastic.Connect: %w", err)
	}
	if _, err := newAPI(client).detect(ctx); err != nil {
		client.Close()
		return nil, fmt.Errorf("elastic.Connect: %s: %w", client, err)
	}
	return client, nil
}

func newClient(address string, options []Option) (*Client, error) {
	// The parser's error would repeat the password, and an unescaped one can end up in any part.
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" ||
		strings.ContainsAny(address, "?#") || strings.Contains(u.Path, "@") {
		return nil, errors.New("the address must have the form http[s]://[user:password@]host[:port][/path], with the password percent-encoded")
	}
	if password, _ := u.User.Password(); u.User != nil {
		options = append([]Option{BasicAuth(u.User.Username(), password)}, options...)
	}
	u.User, u.Path = nil, strings.TrimRight(u.Path, "/")

	var s settings
	for _, option := range options {
		if err := option(&s); err != nil {
			return nil, err
		}
	}
	if len(s.credentials) > 1 {
		return nil, errors.New("more than one set of credentials was given")
	}
	connections := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		TLSClientConfig:     s.tls,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     time.Minute,
		DisableCompression:  !s.compress,
	}
	all := append([]elastictransport.Option{
		elastictransport.WithURLs(u), elastictransport.WithTransport(connections), elastictransport.WithDisableRetry(),
	}, s.credentials...)
	if s.compress {
		all = append(all, elastictransport.WithCompression(gzip.BestSpeed))
	}
	transport, err := elastictransport.NewClient(all...)
	return &Client{u.String(), transport, connections}, err
}

// Perform sends a request whose URL is only a path and a query.
func (c *Client) Perform(request *http.Request) (*http.Response, error) {
	return c.transport.Perform(request)
}

// Close drops the idle connections.
func (c *Client) Close() { c.connections.CloseIdleConnections() }

// String returns the server's address, without credentials.
func (c *Client) String() string { return c.address }

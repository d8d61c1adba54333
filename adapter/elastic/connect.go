package elastic

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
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
		DisableCompression:  true, // the server spends more on gzip than a fast network saves
	}
	transport, err := elastictransport.NewClient(append(s.credentials,
		elastictransport.WithURLs(u), elastictransport.WithTransport(connections), elastictransport.WithDisableRetry())...)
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

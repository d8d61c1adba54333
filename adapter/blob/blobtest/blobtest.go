// Package blobtest gives Rowmill's own tests a bucket on the S3 server that "make test" starts.
package blobtest

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"

	"github.com/rowmill/rowmill/internal/testservice"
)

const bucketName = "rowmill-tests"

// Bucket returns an empty bucket that lasts as long as the test, which it skips if there is no server.
// around, if not nil, stands between the client and the server.
func Bucket(t testing.TB, around func(*http.Request, http.RoundTripper) (*http.Response, error)) *blob.Bucket {
	t.Helper()
	transport := &http.Transport{MaxIdleConnsPerHost: 32}
	t.Cleanup(transport.CloseIdleConnections)
	bucket, err := Open(t.Context(), testservice.S3(t), rand.Text()+"/", doer(func(r *http.Request) (*http.Response, error) {
		if around == nil {
			return transport.RoundTrip(r)
		}
		return around(r, transport)
	}))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := bucket.Close(); err != nil {
			t.Error(err)
		}
	})
	return bucket
}

type doer func(*http.Request) (*http.Response, error)

func (d doer) Do(r *http.Request) (*http.Response, error) { return d(r) }

// Open returns the keys under a prefix, for a test's other processes. It reads no configuration,
// so it reaches nothing but the endpoint, and it leaves retries to its caller.
func Open(ctx context.Context, endpoint, prefix string, via s3.HTTPClient) (*blob.Bucket, error) {
	client := s3.New(s3.Options{
		BaseEndpoint: &endpoint, Region: "us-east-1", UsePathStyle: true, HTTPClient: via, Retryer: aws.NopRetryer{},
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: testservice.S3AccessKey, SecretAccessKey: testservice.S3SecretKey}, nil
		}),
	})
	_, err := client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: new(bucketName)})
	_, exists := errors.AsType[*types.BucketAlreadyExists](err)
	if _, owned := errors.AsType[*types.BucketAlreadyOwnedByYou](err); err != nil && !exists && !owned {
		return nil, err
	}
	bucket, err := s3blob.OpenBucket(ctx, client, bucketName, nil)
	if err != nil {
		return nil, err
	}
	return blob.PrefixedBucket(bucket, prefix), nil
}

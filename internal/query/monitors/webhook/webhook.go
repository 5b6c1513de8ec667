// Package webhook is the one place from which a scorer calls out. It posts signed
// messages to the hosts that the operator listed, and keeps URLs and secrets out of its errors.
package webhook

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/fqstream/fqstream/schema"
)

const (
	// Timeout bounds a post, from the first look-up to the last byte of the answer.
	Timeout = 10 * time.Second

	firstPause, longestPause = time.Second, 5 * time.Minute
	mostAnswerBytes          = 64 << 10

	secretPrefix                      = "whsec_"
	leastSecretBytes, mostSecretBytes = 24, 64
)

// NewSecret returns a secret in the form of the Standard Webhooks specification.
func NewSecret() string {
	key := make([]byte, 32)
	rand.Read(key)
	return secretPrefix + base64.StdEncoding.EncodeToString(key)
}

// Target is where a monitor's events go.
type Target struct{ URL, Secret string }

// Validate refuses a malformed URL or secret. It does not know which hosts are allowed.
func (t Target) Validate() error {
	_, _, urlErr := address(t.URL)
	_, secretErr := t.signer()
	return cmp.Or(urlErr, secretErr)
}

func (t Target) signer() (*standardwebhooks.Webhook, error) {
	encoded, prefixed := strings.CutPrefix(t.Secret, secretPrefix)
	key, err := base64.StdEncoding.DecodeString(encoded)
	if !prefixed || err != nil || len(key) < leastSecretBytes || len(key) > mostSecretBytes {
		return nil, schema.Errorf(schema.CodeBadRequest, "the webhook's secret is wrong: give %s and %d to %d bytes in base64, or leave it out to have one made",
			secretPrefix, leastSecretBytes, mostSecretBytes)
	}
	return standardwebhooks.NewWebhookRaw(key)
}

// Client posts to some hosts only. It follows no redirect and uses no proxy, since either leads to another host.
type Client struct {
	hosts Hosts
	http  *http.Client
}

// NewClient returns a client whose posts each take at most this long.
func NewClient(hosts Hosts, timeout time.Duration) *Client {
	return &Client{hosts, &http.Client{
		Timeout:       timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			MaxResponseHeaderBytes: mostAnswerBytes, DisableCompression: true, MaxIdleConnsPerHost: 32, IdleConnTimeout: time.Minute, TLSHandshakeTimeout: timeout,
		},
	}}
}

// Close ends the client's idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Post sends one message, and succeeds on any status from 200 to 299. Its errors may be shown to anyone.
func (c *Client) Post(ctx context.Context, to Target, id string, body []byte) error {
	signer, err := to.signer()
	if err = cmp.Or(c.hosts.Check(to.URL), err); err != nil {
		return err
	}
	now := time.Now()
	signature, signErr := signer.Sign(id, now, body)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.URL, bytes.NewReader(body))
	if err = cmp.Or(err, signErr); err != nil {
		return c.explain(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "fqstream")
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	response, err := c.http.Do(request)
	if err != nil {
		return c.explain(err)
	}
	// The answer is read only so that the connection can be used again. It might repeat the URL, so none of it is kept.
	_, _ = io.CopyN(io.Discard, response.Body, mostAnswerBytes)
	_ = response.Body.Close()
	switch status := response.StatusCode; status / 100 {
	case 2:
		return nil
	case 3:
		return fmt.Errorf("the receiver answered %d, and redirects are not followed: add the monitor with the URL that it leads to", status)
	default:
		return fmt.Errorf("the receiver answered %d %s", status, http.StatusText(status))
	}
}

// explain leaves out the URL, and whatever the library quotes of a malformed answer.
func (c *Client) explain(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		if failed.Timeout() {
			return fmt.Errorf("the receiver did not answer within %s", c.http.Timeout)
		}
		err = failed.Err
	}
	cause, _, _ := strings.Cut(err.Error(), `"`)
	return fmt.Errorf("the post failed: %.160s", strings.TrimRight(cause, ": "))
}

// Pause returns how long to wait after so many failures in a row.
func Pause(failures int) time.Duration {
	const longestDoubling = 16
	return min(firstPause<<min(max(failures-1, 0), longestDoubling), longestPause)
}

package maven

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	"golang.org/x/sync/semaphore"

	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
)

const (
	mostRequests   = 20_000
	mostBytes      = 512 << 20
	mostRedirects  = 5
	retries        = 2
	longestRequest = 30 * time.Second
)

var (
	encrypted   = regexp.MustCompile(`\{[A-Za-z0-9+/=]+\}`)
	errRedirect = errors.New("redirects too often, or to an address that is not https")
	errTooMuch  = fmt.Errorf("was not asked, since the commit is past the limit of %d requests or %d MiB", mostRequests, mostBytes>>20)
)

// A client makes the requests of one commit. Its errors complete a sentence about a repository, and hold no address.
type client struct {
	*retryablehttp.Client
	settings        *settings
	slots           *semaphore.Weighted
	requests, bytes atomic.Int64
	down            sync.Map // from a host to its error, so that a dead one is waited for once
}

func newClient(s *settings, transport *http.Transport) *client {
	c := &client{Client: retryablehttp.NewClient(), settings: s, slots: semaphore.NewWeighted(workers)}
	transport = cmp.Or(transport, http.DefaultTransport.(*http.Transport)).Clone()
	transport.Proxy, transport.MaxIdleConnsPerHost = s.proxyFor, workers
	c.HTTPClient = &http.Client{Transport: transport, Timeout: longestRequest, CheckRedirect: checkRedirect}
	c.Logger, c.RetryMax, c.RetryWaitMin, c.ErrorHandler = nil, retries, 200*time.Millisecond, retryablehttp.PassthroughErrorHandler
	return c
}

// checkRedirect takes no header, and so no credential, to another origin.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	first := earlier[0].URL
	elsewhere := next.URL.Scheme != first.Scheme || next.URL.Host != first.Host
	if len(earlier) > mostRedirects || elsewhere && next.URL.Scheme != "https" {
		return errRedirect
	}
	if elsewhere {
		clear(next.Header)
	}
	return nil
}

func (c *client) get(ctx context.Context, from source, name string) ([]byte, error) {
	if c.slots.Acquire(ctx, 1) != nil {
		return nil, context.Cause(ctx)
	}
	defer c.slots.Release(1)
	switch failure, isDown := c.down.Load(from.address.Host); {
	case c.settings.fault != nil:
		return nil, c.settings.fault
	case c.settings.offline:
		return nil, errors.New("was not asked, since the settings say offline")
	case isDown:
		return nil, failure.(error)
	case c.requests.Add(1) > mostRequests || c.bytes.Load() > mostBytes:
		return nil, errTooMuch
	}
	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodGet, from.address.JoinPath(name).String(), nil)
	if err != nil {
		return nil, errors.New("has an address that is not valid")
	}
	if from.server.Username != "" && !encrypted.MatchString(from.server.Password) {
		request.SetBasicAuth(from.server.Username, from.server.Password)
	}
	for _, header := range from.server.Headers {
		request.Header.Set(header.Name, header.Value)
	}
	response, err := c.Do(request)
	if err != nil {
		return nil, c.failure(ctx, from, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, refusal(from, response.StatusCode)
	}
	content, err := readLimited(response.Body)
	c.bytes.Add(int64(len(content)))
	if err != nil {
		return nil, c.failure(ctx, from, err)
	}
	return content, nil
}

func (c *client) failure(ctx context.Context, from source, err error) error {
	reason := fault.Passing(errors.New("gave a connection error"))
	if network, ok := errors.AsType[net.Error](err); ok && network.Timeout() {
		reason = fault.Passing(fmt.Errorf("timed out after %v", longestRequest))
	} else if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		reason = errors.New("has a certificate that this machine does not trust")
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, errRedirect):
		return errRedirect
	case errors.Is(err, errTooLarge):
		return fmt.Errorf("has a file that %w", errTooLarge)
	}
	c.down.Store(from.address.Host, reason)
	return reason
}

func refusal(from source, status int) error {
	hint := ""
	switch undefined := reference.FindString(fmt.Sprint(from.server)); {
	case status == http.StatusNotFound || status == http.StatusGone:
		return errAbsent
	case status != http.StatusUnauthorized && status != http.StatusForbidden:
	case !from.trusted:
		hint = ", and credentials go only to a repository or mirror that settings.xml defines"
	case undefined != "":
		hint = ", and its credentials use a variable that is not set"
	case encrypted.MatchString(from.server.Password):
		hint = ", and its password is encrypted: give it as ${env.NAME}"
	}
	err := fmt.Errorf("answered HTTP %d %s%s", status, http.StatusText(status), hint)
	if status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= 500 && status != http.StatusNotImplemented {
		return fault.Passing(err)
	}
	return err
}

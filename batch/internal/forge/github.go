package forge

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/google/go-github/v93/github"
)

// GitHub lists an organisation. An empty api means github.com. After an error it returns the pages that it got.
func GitHub(ctx context.Context, api, token, organisation string) ([]Repository, error) {
	ctx, cancel := context.WithTimeout(ctx, listingTime)
	defer cancel()
	options := []github.ClientOptionsFunc{github.WithTimeout(requestTime), github.WithUserAgent("fleetproof")}
	if api != "" {
		options = append(options, github.WithURLs(&api, nil))
	}
	if token != "" {
		options = append(options, github.WithAuthToken(token))
	}
	client, err := github.NewClient(options...)
	if err != nil {
		return nil, err
	}
	var found []Repository
	for page := 1; page != 0; {
		listed, err := backoff.Retry(ctx, func() ([]*github.Repository, error) {
			listed, response, err := client.Repositories.ListByOrg(ctx, organisation, &github.RepositoryListByOrgOptions{
				Sort: "full_name", ListOptions: github.ListOptions{Page: page, PerPage: pageSize},
			})
			if err != nil {
				return nil, whenToRetry(err)
			}
			page = response.NextPage
			return listed, nil
		}, backoff.WithMaxTries(5), backoff.WithMaxElapsedTime(listingTime))
		if err != nil {
			return found, err
		}
		for _, r := range listed {
			found = append(found, Repository{r.GetName(), r.GetCloneURL(), r.GetSSHURL(), r.GetArchived(), r.GetFork()})
		}
	}
	return found, nil
}

// whenToRetry follows GitHub's rules for its two rate limits.
func whenToRetry(err error) error {
	after := func(wait time.Duration) error {
		return errors.Join(err, &backoff.RetryAfterError{Duration: max(wait, 0) + time.Second})
	}
	if primary, ok := errors.AsType[*github.RateLimitError](err); ok {
		return after(time.Until(primary.Rate.Reset.Time))
	}
	if secondary, ok := errors.AsType[*github.AbuseRateLimitError](err); ok {
		return after(*cmp.Or(secondary.RetryAfter, new(time.Minute)))
	}
	if refused, ok := errors.AsType[*github.ErrorResponse](err); ok && refused.Response.StatusCode < http.StatusInternalServerError {
		return backoff.Permanent(err)
	}
	return err
}

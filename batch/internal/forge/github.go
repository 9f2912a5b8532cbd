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

func gitHubClient(api, token string) (*github.Client, error) {
	options := []github.ClientOptionsFunc{github.WithTimeout(requestTime), github.WithUserAgent("fleetproof")}
	if api != "" {
		options = append(options, github.WithURLs(&api, nil))
	}
	if token != "" {
		options = append(options, github.WithAuthToken(token))
	}
	return github.NewClient(options...)
}

// GitHub lists an organisation. An empty api means github.com. After an error it returns the pages that it got.
func GitHub(ctx context.Context, api, token, organisation string) (found []Repository, err error) {
	ctx, cancel := context.WithTimeout(ctx, listingTime)
	defer cancel()
	client, err := gitHubClient(api, token)
	if err != nil {
		return nil, err
	}
	listed, err := allPages(ctx, func(page github.ListOptions) ([]*github.Repository, *github.Response, error) {
		return client.Repositories.ListByOrg(ctx, organisation, &github.RepositoryListByOrgOptions{Sort: "full_name", ListOptions: page})
	})
	for _, r := range listed {
		found = append(found, Repository{r.GetName(), r.GetCloneURL(), r.GetSSHURL(), r.GetArchived(), r.GetFork()})
	}
	return found, err
}

type gitHubProject struct {
	client      *github.Client
	owner, name string
}

func (p gitHubProject) open(ctx context.Context) ([]*github.PullRequest, error) {
	return allPages(ctx, func(page github.ListOptions) ([]*github.PullRequest, *github.Response, error) {
		return p.client.PullRequests.List(ctx, p.owner, p.name, &github.PullRequestListOptions{State: "open", Direction: "asc", ListOptions: page})
	})
}

func (p gitHubProject) OpenRequests(ctx context.Context) (found []Request, err error) {
	listed, err := p.open(ctx)
	for _, pull := range listed {
		if pull.GetHead().GetRepo().GetID() == pull.GetBase().GetRepo().GetID() {
			found = append(found, fromGitHub(pull))
		}
	}
	return found, err
}

func (p gitHubProject) Request(ctx context.Context, number int) (Request, error) {
	pull, _, err := patiently(ctx, func() (*github.PullRequest, *github.Response, error) {
		return p.client.PullRequests.Get(ctx, p.owner, p.name, number)
	})
	return fromGitHub(pull), err
}

func (p gitHubProject) Create(ctx context.Context, branch, base, title, body string) (Request, error) {
	pull, _, err := patiently(ctx, func() (*github.PullRequest, *github.Response, error) {
		return p.client.PullRequests.Create(ctx, p.owner, p.name, github.CreatePullRequest{Head: branch, Base: base, Title: &title, Body: &body})
	})
	return fromGitHub(pull), err
}

func (p gitHubProject) Update(ctx context.Context, number int, title, body string) error {
	_, _, err := patiently(ctx, func() (*github.PullRequest, *github.Response, error) {
		return p.client.PullRequests.Edit(ctx, p.owner, p.name, number, &github.PullRequest{Title: &title, Body: &body})
	})
	return err
}

// A request that is not merged has a merge commit too, which is only a trial.
func fromGitHub(pull *github.PullRequest) Request {
	return Request{
		Number: pull.GetNumber(), URL: pull.GetHTMLURL(), Branch: pull.GetHead().GetRef(), Open: pull.GetState() == "open",
		Merged: !pull.GetMergedAt().IsZero(), Commit: pull.GetMergeCommitSHA(), Ended: pull.GetClosedAt().Time,
	}
}

func allPages[T any](ctx context.Context, list func(github.ListOptions) ([]T, *github.Response, error)) (all []T, err error) {
	for page := 1; page != 0; {
		listed, response, err := patiently(ctx, func() ([]T, *github.Response, error) { return list(github.ListOptions{Page: page, PerPage: pageSize}) })
		if err != nil {
			return all, err
		}
		all, page = append(all, listed...), response.NextPage
	}
	return all, nil
}

func patiently[T any](ctx context.Context, call func() (T, *github.Response, error)) (result T, response *github.Response, err error) {
	result, err = backoff.Retry(ctx, func() (T, error) {
		if result, response, err = call(); err != nil {
			return result, whenToRetry(err)
		}
		return result, nil
	}, backoff.WithMaxTries(5), backoff.WithMaxElapsedTime(listingTime))
	return result, response, err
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

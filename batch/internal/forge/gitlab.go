package forge

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
)

func gitLabClient(api, token string) (*gitlab.Client, error) {
	return gitlab.NewClient(token, gitlab.WithBaseURL(cmp.Or(api, "https://gitlab.com")), gitlab.WithHTTPClient(&http.Client{Timeout: requestTime}))
}

// GitLab lists a group and its subgroups. An empty api means gitlab.com. The client waits out rate limits by itself.
func GitLab(ctx context.Context, api, token, group string) ([]Repository, error) {
	ctx, cancel := context.WithTimeout(ctx, listingTime)
	defer cancel()
	client, err := gitLabClient(api, token)
	if err != nil {
		return nil, err
	}
	options := &gitlab.ListGroupProjectsOptions{
		ListOptions: gitlab.ListOptions{PerPage: pageSize}, IncludeSubGroups: new(true), WithShared: new(false), OrderBy: new("id"), Sort: new("asc"),
	}
	var found []Repository
	for p, err := range gitlab.Scan2(func(page gitlab.PaginationOptionFunc) ([]*gitlab.Project, *gitlab.Response, error) {
		return client.Groups.ListGroupProjects(group, options, page, gitlab.WithContext(ctx))
	}) {
		if err != nil {
			return found, err
		}
		// Counting levels also serves a group named in another case, or by its number.
		levels := strings.SplitN(p.PathWithNamespace, "/", strings.Count(group, "/")+2)
		found = append(found, Repository{levels[len(levels)-1], p.HTTPURLToRepo, p.SSHURLToRepo, p.Archived, p.ForkedFromProject != nil})
	}
	return found, nil
}

type gitLabProject struct {
	client *gitlab.Client
	path   string
}

func (p gitLabProject) open(ctx context.Context) ([]*gitlab.BasicMergeRequest, error) {
	options := &gitlab.ListProjectMergeRequestsOptions{ListOptions: gitlab.ListOptions{PerPage: pageSize}, State: new("opened"), Sort: new("asc")}
	return gitlab.ScanAndCollect(func(page gitlab.PaginationOptionFunc) ([]*gitlab.BasicMergeRequest, *gitlab.Response, error) {
		return p.client.MergeRequests.ListProjectMergeRequests(p.path, options, page, gitlab.WithContext(ctx))
	})
}

func (p gitLabProject) OpenRequests(ctx context.Context) (found []Request, err error) {
	listed, err := p.open(ctx)
	for _, request := range listed {
		if request.SourceProjectID == request.TargetProjectID {
			found = append(found, fromGitLab(request))
		}
	}
	return found, err
}

func (p gitLabProject) Request(ctx context.Context, number int) (Request, error) {
	return oneFromGitLab(p.client.MergeRequests.GetMergeRequest(p.path, int64(number), nil, gitlab.WithContext(ctx)))
}

func (p gitLabProject) Create(ctx context.Context, branch, base, title, body string) (Request, error) {
	options := &gitlab.CreateMergeRequestOptions{SourceBranch: &branch, TargetBranch: &base, Title: &title, Description: &body}
	return oneFromGitLab(p.client.MergeRequests.CreateMergeRequest(p.path, options, gitlab.WithContext(ctx)))
}

func (p gitLabProject) Update(ctx context.Context, number int, title, body string) error {
	_, _, err := p.client.MergeRequests.UpdateMergeRequest(p.path, int64(number), &gitlab.UpdateMergeRequestOptions{Title: &title, Description: &body}, gitlab.WithContext(ctx))
	return err
}

func oneFromGitLab(request *gitlab.MergeRequest, _ *gitlab.Response, err error) (Request, error) {
	if err != nil {
		return Request{}, err
	}
	return fromGitLab(&request.BasicMergeRequest), nil
}

// A request is locked while it is being merged. A fast-forward leaves no merge commit.
func fromGitLab(r *gitlab.BasicMergeRequest) Request {
	return Request{
		Number: int(r.IID), URL: r.WebURL, Branch: r.SourceBranch, Open: r.State == "opened" || r.State == "locked", Merged: r.State == "merged",
		Commit: cmp.Or(r.MergeCommitSHA, r.SquashCommitSHA, r.SHA), Ended: *cmp.Or(r.MergedAt, r.ClosedAt, &time.Time{}),
	}
}

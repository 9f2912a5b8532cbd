package forge

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
)

// GitLab lists a group and its subgroups. An empty api means gitlab.com. The client waits out rate limits by itself.
func GitLab(ctx context.Context, api, token, group string) ([]Repository, error) {
	ctx, cancel := context.WithTimeout(ctx, listingTime)
	defer cancel()
	client, err := gitlab.NewClient(token, gitlab.WithBaseURL(cmp.Or(api, "https://gitlab.com")), gitlab.WithHTTPClient(&http.Client{Timeout: requestTime}))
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

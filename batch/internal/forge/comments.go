package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-github/v93/github"
	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
)

// ErrNoRequest means that no open request has a commit as its head.
var ErrNoRequest = errors.New("no open pull request has this commit as its head, as after another push")

// A thread is the comments on a project's requests.
type thread interface {
	// requestAt returns the number of the open request whose head is a commit, from a fork too, or 0.
	requestAt(ctx context.Context, commit string) (int, error)
	// ownComments leaves out those of other authors, who could copy a marker.
	ownComments(ctx context.Context, request int) (map[int64]string, error)
	// writeComment makes a new one for the id 0.
	writeComment(ctx context.Context, request int, id int64, body string) error
	longestComment() int
}

// Comment puts text on the request whose head is a commit. It replaces an earlier comment of its own that has the same marker.
func Comment(ctx context.Context, project Project, commit, marker, text string) (request int, err error) {
	if request, err = project.requestAt(ctx, commit); err == nil && request == 0 {
		return 0, ErrNoRequest
	}
	var earlier map[int64]string
	if err == nil {
		earlier, err = project.ownComments(ctx, request)
	}
	if err != nil {
		return request, explain(err)
	}
	var id int64
	marker = "<!-- " + marker + " -->\n"
	for other, body := range earlier {
		if strings.HasPrefix(body, strings.TrimSpace(marker)) && (id == 0 || other < id) {
			id = other
		}
	}
	return request, explain(project.writeComment(ctx, request, id, cut(marker+text, project.longestComment())))
}

// cut ends at a whole line, so that no text loses the marks which keep it text.
func cut(body string, longest int) string {
	const ending = "\nThe rest is too long for a comment. The job's log has it.\n"
	if len(body) <= longest {
		return body
	}
	body = body[:longest-len(ending)]
	if fence := strings.Index(body, "\n```"); fence >= 0 {
		body = body[:fence+1]
	}
	return body[:strings.LastIndex(body, "\n")+1] + ending
}

func explain(err error) error {
	if status := statusOf(err); status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusNotFound {
		return fmt.Errorf("the token may not comment there (status %d); on GitHub it needs `pull-requests: write`, which a job for a fork "+
			"never has, and on GitLab the scope `api`", status)
	}
	return err
}

func statusOf(err error) int {
	if refused, ok := errors.AsType[*github.ErrorResponse](err); ok {
		return refused.Response.StatusCode
	} else if errors.Is(err, gitlab.ErrNotFound) {
		return http.StatusNotFound
	} else if refused, ok := errors.AsType[*gitlab.ErrorResponse](err); ok {
		return refused.Response.StatusCode
	}
	return 0
}

func (gitHubProject) longestComment() int { return 65536 }

func (p gitHubProject) requestAt(ctx context.Context, commit string) (int, error) {
	listed, err := p.open(ctx)
	for _, pull := range listed {
		if pull.GetHead().GetSHA() == commit {
			return pull.GetNumber(), nil
		}
	}
	return 0, err
}

// ownComments takes those of any bot for a token of an app, such as a job's, which cannot ask who it is.
func (p gitHubProject) ownComments(ctx context.Context, request int) (map[int64]string, error) {
	self, _, err := patiently(ctx, func() (*github.User, *github.Response, error) { return p.client.Users.Get(ctx, "") })
	if err != nil && statusOf(err) != http.StatusForbidden {
		return nil, err
	}
	listed, err := allPages(ctx, func(page github.ListOptions) ([]*github.IssueComment, *github.Response, error) {
		return p.client.Issues.ListComments(ctx, p.owner, p.name, request, &github.IssueListCommentsOptions{ListOptions: page})
	})
	own := map[int64]string{}
	for _, comment := range listed {
		if author := comment.GetUser(); self == nil && author.GetType() == "Bot" || self != nil && author.GetID() == self.GetID() {
			own[comment.GetID()] = comment.GetBody()
		}
	}
	return own, err
}

func (p gitHubProject) writeComment(ctx context.Context, request int, id int64, body string) error {
	_, _, err := patiently(ctx, func() (*github.IssueComment, *github.Response, error) {
		if id == 0 {
			return p.client.Issues.CreateComment(ctx, p.owner, p.name, request, github.IssueCommentRequest{Body: body})
		}
		return p.client.Issues.UpdateComment(ctx, p.owner, p.name, id, github.IssueCommentRequest{Body: body})
	})
	return err
}

func (gitLabProject) longestComment() int { return 1_000_000 }

func (p gitLabProject) requestAt(ctx context.Context, commit string) (int, error) {
	listed, err := p.open(ctx)
	for _, request := range listed {
		if request.SHA == commit {
			return int(request.IID), nil
		}
	}
	return 0, err
}

func (p gitLabProject) ownComments(ctx context.Context, request int) (map[int64]string, error) {
	self, _, err := p.client.Users.CurrentUser(gitlab.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	options := &gitlab.ListMergeRequestNotesOptions{ListOptions: gitlab.ListOptions{PerPage: pageSize}}
	listed, err := gitlab.ScanAndCollect(func(page gitlab.PaginationOptionFunc) ([]*gitlab.Note, *gitlab.Response, error) {
		return p.client.Notes.ListMergeRequestNotes(p.path, int64(request), options, page, gitlab.WithContext(ctx))
	})
	own := map[int64]string{}
	for _, note := range listed {
		if note.Author.ID == self.ID {
			own[note.ID] = note.Body
		}
	}
	return own, err
}

func (p gitLabProject) writeComment(ctx context.Context, request int, id int64, body string) (err error) {
	if notes, within := p.client.Notes, gitlab.WithContext(ctx); id == 0 {
		_, _, err = notes.CreateMergeRequestNote(p.path, int64(request), &gitlab.CreateMergeRequestNoteOptions{Body: &body}, within)
	} else {
		_, _, err = notes.UpdateMergeRequestNote(p.path, int64(request), id, &gitlab.UpdateMergeRequestNoteOptions{Body: &body}, within)
	}
	return err
}

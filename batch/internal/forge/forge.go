// Package forge lists the repositories of a GitHub organisation or a GitLab group.
package forge

import "time"

// A Repository is one that a forge lists.
type Repository struct {
	Path           string // within the organisation or group
	URL, SSHURL    string
	Archived, Fork bool
}

const (
	pageSize    = 100
	requestTime = time.Minute
	// GitHub's hourly limit can take that long to lift.
	listingTime = 70 * time.Minute
)

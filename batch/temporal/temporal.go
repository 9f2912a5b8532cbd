// Package temporal spreads a batch over machines. The coordinator, which has the folder of
// runs, hosts the workflow and keeps the batch's record. Workers perform the runs.
package temporal

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/fleetproof/fleetproof/batch"
	"github.com/fleetproof/fleetproof/batch/temporal/internal/depot"
)

// A Cluster is the Temporal server and the store that a fleet names.
type Cluster struct {
	client    client.Client
	depot     *depot.Depot
	queue     string
	heartbeat time.Duration
	earlyEnd  *func(id string, cause error) // a pointer keeps a Cluster comparable
}

// OnEarlyEnd has tell called for each batch under Schedule that does not get as far as being published.
// The id is empty for one that could not begin. tell is never called while another function given to Schedule runs.
func (c *Cluster) OnEarlyEnd(tell func(id string, cause error)) { c.earlyEnd = &tell }

// Connect reaches both. The SDK's warnings go to logs. The caller must Close it.
func Connect(ctx context.Context, config batch.Temporal, logs io.Writer) (*Cluster, error) {
	options := client.Options{
		HostPort: config.Address, Namespace: config.Namespace,
		Logger: log.NewStructuredLogger(slog.New(slog.NewTextHandler(logs, &slog.HandlerOptions{Level: slog.LevelWarn}))),
	}
	if key := os.Getenv("TEMPORAL_API_KEY"); key != "" {
		options.Credentials, config.TLS = client.NewAPIKeyStaticCredentials(key), true
	}
	if config.TLS {
		options.ConnectionOptions.TLS = &tls.Config{}
	}
	c := &Cluster{queue: cmp.Or(config.TaskQueue, "fleetproof"), heartbeat: cmp.Or(time.Duration(config.HeartbeatTimeout), time.Minute)}
	var err error
	if c.client, err = client.DialContext(ctx, options); err != nil {
		return nil, fmt.Errorf("no Temporal server answers at %s: %w", config.Address, err)
	}
	if c.depot, err = depot.Open(ctx, config.Store); err != nil {
		c.client.Close()
		return nil, err
	}
	return c, nil
}

// Close releases both.
func (c *Cluster) Close() {
	c.client.Close()
	c.depot.Close()
}

// beat tells the server that an activity is alive, until the returned function is called.
// A stage can be silent for minutes, so this goes by the clock and not by progress.
func beat(ctx context.Context) (stop func()) {
	ticking, stop := context.WithCancel(ctx)
	go func() {
		for tick := time.Tick(activity.GetInfo(ctx).HeartbeatTimeout / 4); ; {
			select {
			case <-ticking.Done():
				return
			case <-tick:
				activity.RecordHeartbeat(ctx)
			}
		}
	}()
	return stop
}

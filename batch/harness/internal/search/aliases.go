package search

import "github.com/fleetproof/fleetproof/batch/harness/internal/driver"

// These have moved to package driver.
type (
	Job     = driver.Job
	Mode    = driver.Mode
	Ending  = driver.Ending
	Outcome = driver.Outcome
	Report  = driver.Report
	Death   = driver.Death
)

// These have moved to package driver.
const (
	Explore, Measure, Confirm, Patient = driver.Explore, driver.Measure, driver.Confirm, driver.Patient

	Returned, Panicked, Faulted   = driver.Returned, driver.Panicked, driver.Faulted
	OutOfStep, Unstable, Unwieldy = driver.OutOfStep, driver.Unstable, driver.Unwieldy
	Stalled, Overflowed, Died     = driver.Stalled, driver.Overflowed, driver.Died
	Unbuilt, NeedsNetwork         = driver.Unbuilt, driver.NeedsNetwork
	HasEffects                    = driver.HasEffects
)

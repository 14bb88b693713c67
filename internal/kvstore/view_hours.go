package kvstore

import (
	"cmp"
	"maps"
	"slices"

	"historyd/internal/status"
)

func hourUser(hour *status.HourOfWork) string { return hour.User }

// Hours are what the ended tasks of each session used, oldest first.
func (v *View) Hours() []*status.HourOfWork { return all(v, hourTable, hourUser) }

// Hour is one of them, or nil.
func (v *View) Hour(key status.HourKey) *status.HourOfWork {
	return one(v, hourTable, HourKey(key), hourUser)
}

// LostHour is what some tasks whose ends were lost have used, or nil. Time no longer changes it.
func (v *View) LostHour(key status.HourKey) *status.HourOfWork {
	return one(v, lostHourTable, HourKey(key), hourUser)
}

// OpenHours are what the tasks without an end have used, up to the log's last event.
func (v *View) OpenHours() []*status.HourOfWork {
	return v.withChangingHours(all(v, lostHourTable, hourUser))
}

// ChangingHours are the part of OpenHours that no LostHour has.
func (v *View) ChangingHours() []*status.HourOfWork { return v.withChangingHours(nil) }

func (v *View) withChangingHours(lostHours []*status.HourOfWork) []*status.HourOfWork {
	type owner struct {
		session int64
		user    string
		cores   float64
	}
	owners := map[status.StageID]*owner{}
	ownerOf := func(id status.StageID) *owner {
		stage := v.Stage(id.ID, id.Attempt)
		if stage == nil {
			return nil
		}
		if operation := v.Operation(stage.Owner.Operation); operation != nil {
			return &owner{operation.Session, operation.User, stage.TaskCores}
		}
		return &owner{status.None, "", stage.TaskCores}
	}
	hours := map[status.HourKey]*status.HourOfWork{}
	lost := map[status.HourKey]*status.HourOfWork{}
	for _, hour := range lostHours {
		lost[hour.Key] = hour
	}
	for _, id := range v.progress.OpenTasks {
		task, err := runningTaskTable.get(v.attempt.file, ID(id))
		v.fail(err)
		if task == nil {
			continue
		}
		stage := status.StageID{ID: task.Stage, Attempt: task.StageAttempt}
		if _, known := owners[stage]; !known {
			owners[stage] = ownerOf(stage)
		}
		owner := owners[stage]
		if owner == nil || !v.scope.Sees(owner.user) {
			continue
		}
		hourAt := func(start int64) *status.HourOfWork {
			key := status.HourKey{Session: owner.session, Start: start}
			if hours[key] == nil {
				hours[key] = copyOfHour(cmp.Or(lost[key], &status.HourOfWork{Key: key, User: owner.user}))
			}
			return hours[key]
		}
		launch := task.Get(status.TaskLaunch)
		until := launch + task.Duration(v.App.Now())
		minute := status.BookTask(launch, until, owner.cores, new(status.Metrics), hourAt)
		if task.State() == status.Running {
			minute.HeldCores += owner.cores
		}
	}
	maps.Copy(lost, hours)
	return slices.SortedFunc(maps.Values(lost), func(a, b *status.HourOfWork) int { return compareHours(a.Key, b.Key) })
}

// copyOfHour can be added to without changing a shared row.
func copyOfHour(hour *status.HourOfWork) *status.HourOfWork {
	copied := *hour
	copied.Cores.Busy = slices.Clone(hour.Cores.Busy)
	copied.Minutes = slices.Clone(hour.Minutes)
	return &copied
}

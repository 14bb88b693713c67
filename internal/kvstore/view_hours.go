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

// HoursEndedAfter are like Hours up to the one that has a time, but count only the tasks that ended after that time.
func (v *View) HoursEndedAfter(time int64) []*status.HourOfWork {
	nextHour := time - time%status.Hour + status.Hour
	hours := map[status.HourKey]*status.HourOfWork{}
	for stage := range v.EachStageBackward() {
		if stage.LastFinish <= time || stage.Start >= nextHour {
			continue
		}
		session, user := v.sessionAndUserOf(stage)
		hourAt := func(start int64) *status.HourOfWork {
			key := status.HourKey{Session: session, Start: start}
			hours[key] = cmp.Or(hours[key], &status.HourOfWork{Key: key, User: user})
			return hours[key]
		}
		tasks := v.Tasks(stage)
		rows := make([]int, tasks.Ended())
		for row := range rows {
			rows[row] = row
		}
		for task := range tasks.Each(rows) {
			launch := task.Get(status.TaskLaunch)
			if finish := launch + task.Duration(v.App.Now()); finish > time {
				status.BookTask(launch, finish, stage.TaskCores, task.Metrics(), hourAt)
			}
		}
	}
	maps.DeleteFunc(hours, func(key status.HourKey, _ *status.HourOfWork) bool { return key.Start >= nextHour })
	return inOrder(hours)
}

func (v *View) sessionAndUserOf(stage *status.Stage) (session int64, user string) {
	if operation := v.Operation(stage.Owner.Operation); operation != nil {
		return operation.Session, operation.User
	}
	return status.None, ""
}

func inOrder(hours map[status.HourKey]*status.HourOfWork) []*status.HourOfWork {
	byKey := func(a, b *status.HourOfWork) int { return compareHours(a.Key, b.Key) }
	return slices.SortedFunc(maps.Values(hours), byKey)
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
		session, user := v.sessionAndUserOf(stage)
		return &owner{session, user, stage.TaskCores}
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
	return inOrder(lost)
}

// copyOfHour can be added to without changing a shared row.
func copyOfHour(hour *status.HourOfWork) *status.HourOfWork {
	copied := *hour
	copied.Cores.Busy = slices.Clone(hour.Cores.Busy)
	copied.Minutes = slices.Clone(hour.Minutes)
	return &copied
}

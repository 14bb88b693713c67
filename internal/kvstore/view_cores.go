package kvstore

import (
	"iter"
	"math"

	"historyd/internal/status"
)

// Holder is somebody's stage that used cores for a while. Stage is nil if it is out of the reader's scope.
type Holder struct {
	Stage    *status.Stage
	CoreTime float64
}

// Holders finds what used cores between two times. It, CoreTimeBetween and Capacity are the only reads that
// tell of work out of scope: only that it was there, and how much.
func (v *View) Holders(from, to int64) iter.Seq[Holder] {
	return func(yield func(Holder) bool) {
		for key := range v.busyBetween(from, to) {
			if !yield(v.holder(key, from, to)) {
				return
			}
		}
	}
}

// CoreTimeBetween is what the stages that are not excepted used between two times.
func (v *View) CoreTimeBetween(from, to int64, except func(Key) bool) (coreTime float64) {
	for key, brief := range v.busyBetween(from, to) {
		switch {
		case except(key):
		case brief.FirstLaunch >= from && brief.busyUntil() <= to:
			coreTime += float64(brief.CoreTime)
		default:
			coreTime += v.holder(key, from, to).CoreTime
		}
	}
	return coreTime
}

// HeldCores are an executor's cores, from when it was added until it was removed. End is zero if it still has them.
type HeldCores struct {
	status.Span
	Cores int64
}

// Capacity is the cores that the application had. Any reader may have it, since it limits their own work.
func (v *View) Capacity() (held []HeldCores) {
	for _, executor := range whole(v, executorTable).values(always) {
		if executor.Registered() && executor.Cores > 0 {
			held = append(held, HeldCores{status.Span{Start: executor.Added, End: executor.Removed}, executor.Cores})
		}
	}
	return held
}

func (v *View) holder(key Key, from, to int64) (holder Holder) {
	stage, err := stageTable.get(v.attempt.file, key)
	v.fail(err)
	if stage == nil {
		return holder
	}
	running := stage.Tally.Running * max(0, to-max(from, stage.FirstLaunch, stage.LastFinish))
	holder.CoreTime = stage.Profile.Between(max(from, stage.FirstLaunch), to) + float64(running)*stage.TaskCores
	if v.scope.Sees(stage.Owner.User) {
		holder.Stage = stage
	}
	return holder
}

func (b *StageBrief) busyUntil() int64 {
	if b.HasRunningTasks {
		return math.MaxInt64
	}
	return b.LastFinish
}

// busyBetween yields the stages that had tasks between two times, in scope or not.
func (v *View) busyBetween(from, to int64) iter.Seq2[Key, *StageBrief] {
	return func(yield func(Key, *StageBrief) bool) {
		for _, page := range v.busyPages() {
			if page.from >= to || page.to <= from {
				continue
			}
			for i := range page.items {
				brief := &page.items[i].value
				busy := brief.FirstLaunch != 0 && brief.FirstLaunch < to && brief.busyUntil() > from
				if busy && !yield(page.items[i].key, brief) {
					return
				}
			}
		}
	}
}

// busyPage is a page of briefs, with when any of its stages had tasks.
type busyPage struct {
	items    []item[StageBrief]
	from, to int64
}

// busyPages are worked out once for a view. Stages that are near in id are near in time, so a search skips most.
func (v *View) busyPages() []busyPage {
	if v.busy != nil {
		return v.busy
	}
	for _, items := range stageBriefs.read(v).pages {
		page := busyPage{items: items, from: math.MaxInt64}
		for i := range items {
			brief := &items[i].value
			if brief.FirstLaunch != 0 {
				page.from = min(page.from, brief.FirstLaunch)
				page.to = max(page.to, brief.busyUntil())
			}
		}
		v.busy = append(v.busy, page)
	}
	return v.busy
}

// UsedCores is the average of the cores that ended tasks used, in each of a period's equal parts.
// coreTime is that of all tasks, ended or not.
func (v *View) UsedCores(period status.Period, parts int) (used []float64, coreTime int64) {
	used = make([]float64, parts)
	width := float64(max(1, period.To-period.From)) / float64(parts)
	for key, brief := range stageBriefs.read(v).all {
		if !v.seesBrief(&brief.timing) {
			continue
		}
		coreTime += brief.CoreTime + brief.OpenCoreTime
		if brief.CoreTime == 0 {
			continue
		}
		// Only a stage that reaches across parts needs its profile.
		part := period.Slot(brief.FirstLaunch, parts)
		if brief.FirstLaunch != 0 && part == period.Slot(brief.LastFinish, parts) {
			used[part] += float64(brief.CoreTime) / width
			continue
		}
		stage := one(v, stageTable, key, stageUser)
		if stage != nil {
			period.SpreadProfile(used, &stage.Profile, stage.FirstLaunch, stage.LastFinish)
		}
	}
	return used, coreTime
}

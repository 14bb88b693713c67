package api

import (
	"net/http"
	"slices"
	"strings"

	"historyd/internal/server/request"
	"historyd/internal/status"
)

// Executor is Spark's ExecutorSummary.
type Executor struct {
	ID                  string              `json:"id"`
	HostPort            string              `json:"hostPort"`
	IsActive            bool                `json:"isActive"`
	RDDBlocks           int64               `json:"rddBlocks"`
	MemoryUsed          int64               `json:"memoryUsed"`
	DiskUsed            int64               `json:"diskUsed"`
	TotalCores          int64               `json:"totalCores"`
	MaxTasks            int64               `json:"maxTasks"`
	ActiveTasks         int64               `json:"activeTasks"`
	FailedTasks         int64               `json:"failedTasks"`
	CompletedTasks      int64               `json:"completedTasks"`
	TotalTasks          int64               `json:"totalTasks"`
	TotalDuration       int64               `json:"totalDuration"`
	TotalGCTime         int64               `json:"totalGCTime"`
	TotalInputBytes     int64               `json:"totalInputBytes"`
	TotalShuffleRead    int64               `json:"totalShuffleRead"`
	TotalShuffleWrite   int64               `json:"totalShuffleWrite"`
	IsBlacklisted       bool                `json:"isBlacklisted"`
	MaxMemory           int64               `json:"maxMemory"`
	AddTime             string              `json:"addTime"`
	RemoveTime          string              `json:"removeTime,omitempty"`
	RemoveReason        *string             `json:"removeReason,omitempty"`
	ExecutorLogs        map[string]string   `json:"executorLogs"`
	MemoryMetrics       *StorageMemory      `json:"memoryMetrics,omitempty"`
	BlacklistedInStages []int64             `json:"blacklistedInStages"`
	PeakMemoryMetrics   *Peaks[int64]       `json:"peakMemoryMetrics,omitempty"`
	Attributes          map[string]string   `json:"attributes"`
	Resources           map[string]Resource `json:"resources"`
	ResourceProfileID   int64               `json:"resourceProfileId"`
	IsExcluded          bool                `json:"isExcluded"`
	ExcludedInStages    []int64             `json:"excludedInStages"`
}

// StorageMemory is an executor's memory for cached blocks.
type StorageMemory struct {
	UsedOnHeap   int64 `json:"usedOnHeapStorageMemory"`
	UsedOffHeap  int64 `json:"usedOffHeapStorageMemory"`
	TotalOnHeap  int64 `json:"totalOnHeapStorageMemory"`
	TotalOffHeap int64 `json:"totalOffHeapStorageMemory"`
}

// Resource is a kind of device, such as GPUs.
type Resource struct {
	Name      string   `json:"name"`
	Addresses []string `json:"addresses"`
}

func executorOf(r *request.Request, e *status.Executor) Executor {
	excludedIn := orEmpty(slices.Sorted(slices.Values(e.ExcludedStages)))
	executor := Executor{
		ID: e.ID, HostPort: e.Address(), IsActive: e.Removed == 0, RDDBlocks: e.RDDBlocks, MemoryUsed: e.MemoryUsed, DiskUsed: e.DiskUsed,
		TotalCores: e.Cores, MaxTasks: e.MaxTasks, ActiveTasks: e.Tasks.Active, FailedTasks: e.Tasks.Failed, CompletedTasks: e.Tasks.Succeeded,
		TotalTasks: e.StartedTasks, TotalDuration: e.TaskTime, TotalGCTime: e.GCTime, TotalInputBytes: e.Input,
		TotalShuffleRead: e.ShuffleRead, TotalShuffleWrite: e.ShuffleWrite, MaxMemory: e.MaxMemory,
		AddTime: date(e.Added), RemoveTime: date(e.Removed), ExecutorLogs: r.ExecutorLogs(e).Map(), PeakMemoryMetrics: peaksOf(e.Peaks),
		Attributes: e.Attributes.Map(), Resources: map[string]Resource{}, ResourceProfileID: e.ResourceProfile,
		IsBlacklisted: e.Excluded, IsExcluded: e.Excluded, BlacklistedInStages: excludedIn, ExcludedInStages: excludedIn,
	}
	if e.Removed != 0 {
		executor.RemoveReason = &e.RemoveReason
	}
	if e.KnowsHeap {
		executor.MemoryMetrics = &StorageMemory{e.UsedOnHeap, e.UsedOffHeap, e.MaxOnHeap, e.MaxOffHeap}
	}
	for name, addresses := range e.Resources {
		executor.Resources[name] = Resource{name, orEmpty(addresses)}
	}
	if e.ID == status.DriverID {
		if executor.TotalDuration = r.App.Duration(); len(e.Peaks) > 0 {
			executor.TotalGCTime = e.Peaks[status.PeakGCTime]
		}
	}
	return executor
}

// executorRows are in Spark's order, which takes ids as text.
func executorRows(r *request.Request) []*status.Executor {
	// "fallback" is the block manager that stands for decommissioned executors' storage.
	rows := slices.DeleteFunc(r.View.Executors(), func(e *status.Executor) bool {
		return e.ID == "fallback" || !e.Registered()
	})
	slices.SortFunc(rows, func(a, b *status.Executor) int { return strings.Compare(a.ID, b.ID) })
	return rows
}

func activeExecutors(r *request.Request) (List[Executor], error) {
	rows := slices.DeleteFunc(executorRows(r), func(e *status.Executor) bool { return e.Removed != 0 })
	slices.Reverse(rows)
	return listOf(rows, func(e *status.Executor) Executor { return executorOf(r, e) }), nil
}

func allExecutors(r *request.Request) (List[Executor], error) {
	return listOf(executorRows(r), func(e *status.Executor) Executor { return executorOf(r, e) }), nil
}

func threads(r *request.Request) error {
	if id := r.Param("executor"); id != "" && id != status.DriverID && r.PathID("executor") < 0 {
		return &request.Error{
			Status:  http.StatusBadRequest,
			Message: "Invalid executorId: neither 'driver' nor number.",
		}
	}
	return &request.Error{
		Status:  http.StatusServiceUnavailable,
		Message: "Thread dumps not available through the history server.",
	}
}

// Process is Spark's ProcessSummary.
type Process struct {
	ID          string            `json:"id"`
	HostPort    string            `json:"hostPort"`
	IsActive    bool              `json:"isActive"`
	TotalCores  int64             `json:"totalCores"`
	AddTime     string            `json:"addTime"`
	ProcessLogs map[string]string `json:"processLogs"`
}

func processes(r *request.Request) (List[Process], error) {
	return listOf(r.View.Processes(), func(p *status.Process) Process {
		return Process{p.ID, p.HostPort, true, p.Cores, date(p.Added), p.Logs.Map()}
	}), nil
}

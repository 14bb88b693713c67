package api

import (
	"historyd/internal/server/request"
	"historyd/internal/status"
)

// Environment is Spark's ApplicationEnvironmentInfo. Each setting is a pair of key and value.
type Environment struct {
	Runtime struct {
		JavaVersion  string `json:"javaVersion,omitempty"`
		JavaHome     string `json:"javaHome,omitempty"`
		ScalaVersion string `json:"scalaVersion,omitempty"`
	} `json:"runtime"`
	SparkProperties   [][]string        `json:"sparkProperties"`
	HadoopProperties  [][]string        `json:"hadoopProperties"`
	SystemProperties  [][]string        `json:"systemProperties"`
	MetricsProperties [][]string        `json:"metricsProperties"`
	ClasspathEntries  [][]string        `json:"classpathEntries"`
	ResourceProfiles  []ResourceProfile `json:"resourceProfiles"`
}

// ResourceProfile is what executors and tasks of some stages ask for.
type ResourceProfile struct {
	ID                int64                      `json:"id"`
	ExecutorResources map[string]ExecutorRequest `json:"executorResources"`
	TaskResources     map[string]TaskRequest     `json:"taskResources"`
}

// ExecutorRequest is one resource of a profile's executors.
type ExecutorRequest struct {
	ResourceName    string `json:"resourceName"`
	Amount          int64  `json:"amount"`
	DiscoveryScript string `json:"discoveryScript"`
	Vendor          string `json:"vendor"`
}

// TaskRequest is one resource of a profile's tasks.
type TaskRequest struct {
	ResourceName string  `json:"resourceName"`
	Amount       float64 `json:"amount"`
}

func environment(r *request.Request) (Environment, error) {
	pairs := func(settings status.Settings) [][]string {
		return sliceOf(settings, func(s status.Setting) []string { return []string{s.Key, s.Value} })
	}
	e := r.View.Environment()
	environment := Environment{
		SparkProperties: pairs(e.Spark), HadoopProperties: pairs(e.Hadoop), SystemProperties: pairs(e.System),
		MetricsProperties: pairs(e.Metrics), ClasspathEntries: pairs(e.Classpath), ResourceProfiles: sliceOf(r.View.ResourceProfiles(), resourceProfileOf),
	}
	environment.Runtime.JavaVersion, environment.Runtime.JavaHome, environment.Runtime.ScalaVersion = e.JavaVersion, e.JavaHome, e.ScalaVersion
	return environment, nil
}

func resourceProfileOf(p status.ResourceProfile) ResourceProfile {
	profile := ResourceProfile{p.ID, map[string]ExecutorRequest{}, map[string]TaskRequest{}}
	for name, request := range p.Executor {
		profile.ExecutorResources[name] = ExecutorRequest{name, request.Amount, request.DiscoveryScript, request.Vendor}
	}
	for name, amount := range p.Task {
		profile.TaskResources[name] = TaskRequest{name, amount}
	}
	return profile
}

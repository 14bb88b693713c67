package main

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
)

const longLineBytes = 200_000_000

// longLine is an event in which a piece is repeated. Each %d in the piece becomes its number.
type longLine struct {
	name                 string
	before, piece, after string
}

const (
	sqlStart  = `{"Event":"org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart","executionId":900,`
	operation = `{"Event":"org.apache.spark.sql.connect.service.SparkListenerConnectOperation`
	jobStart  = `{"Event":"SparkListenerJobStart","Job ID":900,`
	planNode  = `{"nodeName":"Scan","simpleString":"Scan t%d","children":[],"metrics":[]},`
	longText  = `Project [amount#%d, price#%d]\n`
)

var longLines = []longLine{
	{"plan-text", sqlStart + `"physicalPlanDescription":"`, longText, `"}`},
	{
		"plan-tree", sqlStart + `"description":"d","sparkPlanInfo":{"nodeName":"Union","children":[`,
		`{"nodeName":"Union","simpleString":"password=hunter%d","children":[` + strings.Repeat(planNode, 50) + `{}]},`,
		`{}]}}`,
	},
	{"description", sqlStart + `"description":"`, longText, `"}`},
	{"statement", operation + `Started","jobTag":"t","statementText":"`, longText, `"}`},
	{"error", operation + `Failed","jobTag":"t","errorMessage":"`, longText, `"}`},
	{"property", jobStart + `"Properties":{"spark.job.description":"`, longText, `"}}`},
	{"properties", jobStart + `"Properties":{`, `"spark.key.%d":"value %d",`, `"last":""}}`},
	{"setting", `{"Event":"SparkListenerEnvironmentUpdate","Spark Properties":{"key":"`, longText, `"}}`},
	{
		"accumulables", `{"Event":"SparkListenerTaskEnd","Task Info":{"Task ID":900,"Accumulables":[`,
		`{"ID":%d,"Name":"number of output rows","Update":"%d","Value":"1","Internal":true,"Metadata":"sql"},`, `{}]}}`,
	},
	{"unknown", `{"Event":"com.example.Custom","text":"`, longText, `"}`},
}

func (l longLine) text() []byte {
	text := bytes.NewBufferString(l.before)
	for n := 0; text.Len() < longLineBytes; n++ {
		text.WriteString(strings.ReplaceAll(l.piece, "%d", fmt.Sprint(n)))
	}
	text.WriteString(l.after)
	return text.Bytes()
}

// longLineLogs writes a directory for each of longLines, with one small log that has the line after its start.
func longLineLogs(dir string, from *recording) (workload, error) {
	all := workload{dir: dir, apps: len(longLines)}
	for _, long := range longLines {
		logs, err := makeLogs(filepath.Join(dir, long.name), 1, from, func(w *logWriter, _ int64) {
			from.only(isStart).repeat(w, 0, 1, everyLine)
			w.write(&line{text: long.text()}, nil)
			from.only(func(l *line) bool { return !isStart(l) }).repeat(w, 0, 1, everyLine)
		})
		if err != nil {
			return all, err
		}
		all.bytes += logs.bytes
	}
	return all, nil
}

func (b *bench) longLines(logs workload, store string) error {
	for _, long := range longLines {
		fmt.Println(" ", long.name)
		one := workload{dir: filepath.Join(logs.dir, long.name), apps: 1}
		err := b.replayed(one, store, func(*server, []string) error { return nil })
		if err != nil {
			return err
		}
	}
	return nil
}

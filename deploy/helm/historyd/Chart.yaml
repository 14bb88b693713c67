apiVersion: v2
name: historyd
description: A history server for Apache Spark
type: application
version: 0.2.0

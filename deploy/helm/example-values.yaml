# Logs on S3, behind an ingress controller that signs users in and sets X-Forwarded-User and X-Forwarded-Groups.
image: registry.example.com/historyd:0.1.0
logDirs: [s3a://my-bucket/spark-logs]
basePath: /spark
# The ledger is on a volume, with one replica. For more, name a Secret that holds a postgres:// address:
#   replicas: 3
#   ledger: {postgres: {secretName: historyd-ledger}}
ledger:
  keep: 400d
  volume: {size: 20Gi, storageClass: gp3}
auth:
  trustedProxies: [10.0.0.0/16]
  adminGroups: [data-platform]
networkPolicy:
  from:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: ingress}
serviceAccount:
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/read-spark-logs

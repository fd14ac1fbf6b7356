conda minio-server minio

# Takes the baseline in three shards. Each pod reads candidates.ndjson from the volume and writes its
# part beside it. Afterwards, `pure discover shard-*.ndjson` merges the parts into one ranked list;
# `pure plan` refuses them if one is missing. Keep completions, parallelism and --shard equal.
apiVersion: batch/v1
kind: Job
metadata:
  name: pure-pvi
spec:
  completionMode: Indexed
  completions: 3
  parallelism: 3
  backoffLimitPerIndex: 2
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 65532, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: pvi
          image: pure:latest  # built from deploy/Dockerfile; it has no Chromium, hence --depth fetch
          imagePullPolicy: IfNotPresent
          args: [pvi, candidates.ndjson, --depth, fetch, --shard, "3", --save, shard-$(JOB_COMPLETION_INDEX).ndjson, --state, state-$(JOB_COMPLETION_INDEX)]
          workingDir: /data  # pure.yaml is read from here
          env:
            - name: JOB_COMPLETION_INDEX
              valueFrom: {fieldRef: {fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"}}
          resources:
            requests: {cpu: 500m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: data, persistentVolumeClaim: {claimName: pure-data}}  # ReadWriteMany
        - {name: tmp, emptyDir: {}}

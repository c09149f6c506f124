# Reads the firewall's logs every night, and replaces candidates.ndjson only if that went well.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: pure-discover
spec:
  schedule: "30 2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 1
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext: {runAsNonRoot: true, runAsUser: 65532, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
          containers:
            - name: discover
              image: pure:latest  # built from deploy/Dockerfile
              imagePullPolicy: IfNotPresent
              args: [discover, logs, --top, "5000", --save, candidates.ndjson, --state, state, --operator, nightly]
              workingDir: /data  # pure.yaml is read from here
              resources:
                requests: {cpu: "1", memory: 256Mi}
                limits: {memory: 1536Mi}
              securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
              volumeMounts:
                - {name: data, mountPath: /data}
                - {name: logs, mountPath: /data/logs, readOnly: true}
                - {name: tmp, mountPath: /tmp}
          volumes:
            - {name: data, persistentVolumeClaim: {claimName: pure-data}}
            - {name: logs, persistentVolumeClaim: {claimName: firewall-logs}}
            - {name: tmp, emptyDir: {}}

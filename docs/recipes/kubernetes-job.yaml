# Splits a gate over four pods. A shard exits 0 whatever it finds; the second Job gives the verdict.
#
# You supply:
# - an image with sh and skilleval, and in /suite your skilleval.yaml, skills, cases and baseline;
# - a Secret, skilleval-keys, with OPENAI_API_KEY or whichever key your model needs;
# - a ReadWriteMany claim, skilleval-runs, that the image's user can write to.
#
#   kubectl apply -f kubernetes-job.yaml
#   kubectl wait --for=condition=complete --timeout=6h job/skilleval-shards
#   kubectl patch job/skilleval-verdict -p '{"spec":{"suspend":false}}'
#   kubectl logs --follow job/skilleval-verdict
#
# Before the next gate, delete both Jobs. The verdict moves the shards away once they are merged.
apiVersion: batch/v1
kind: Job
metadata:
  name: skilleval-shards
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 3
  podFailurePolicy:
    rules:
      - action: FailJob # bad input, which no retry mends
        onExitCodes: {containerName: skilleval, operator: In, values: [2]}
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: skilleval
          image: your-registry/your-suite:tag
          workingDir: /suite
          # Kubernetes counts from 0, and shards from 1. --resume starts a run if there is none,
          # so a pod that replaces another pays for no trial twice.
          command:
            - sh
            - -ec
            - |
              shard=$((JOB_COMPLETION_INDEX + 1))
              exec skilleval gate --baseline evals/baseline.jsonl \
                --shard "$shard/4" --out "$RUNS/shards/$shard.jsonl" --resume
          env: [{name: RUNS, value: /runs}]
          envFrom: [{secretRef: {name: skilleval-keys}}]
          volumeMounts: [{name: runs, mountPath: /runs}]
      volumes: [{name: runs, persistentVolumeClaim: {claimName: skilleval-runs}}]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: skilleval-verdict
spec:
  suspend: true # until the shards are done
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: skilleval
          image: your-registry/your-suite:tag
          workingDir: /suite
          # Shards left in place would be resumed by the next gate, which would then try nothing.
          command:
            - sh
            - -ec
            - |
              night=$RUNS/$(date -u +%Y%m%dT%H%M%S)
              code=0
              skilleval merge "$RUNS"/shards/*.jsonl --baseline evals/baseline.jsonl \
                --out "$night.jsonl" --report "$night.html" || code=$?
              if [ -f "$night.jsonl" ]; then mv "$RUNS/shards" "$night-shards"; fi
              exit "$code"
          env: [{name: RUNS, value: /runs}]
          volumeMounts: [{name: runs, mountPath: /runs}]
      volumes: [{name: runs, persistentVolumeClaim: {claimName: skilleval-runs}}]

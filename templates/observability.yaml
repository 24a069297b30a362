AWSTemplateFormatVersion: "2010-09-09"
Description: The dashboard, the alarms and the knowledge base's logs of a docweir stack.
Metadata:
  cfn-lint: {config: {ignore_checks: [W1100, W1101]}}  # `sam deploy` expands YAML's anchors

Parameters:
  Stack: {Type: String}
  AlarmTopic: {Type: String}
  Logs: {Type: String}
  KnowledgeBaseId: {Type: String}
  SecondKnowledgeBaseId: {Type: String, Default: ""}
  IsOwnKnowledgeBase: {Type: String, AllowedValues: ["true", "false"]}
  KnowledgeBaseLogs: {Type: String}
  KmsKeyArn: {Type: String, Default: ""}
  DailyDollars: {Type: Number}
  DeadLetterQueue: {Type: String}
  DocumentMachine: {Type: String}
  SyncMachine: {Type: String}
  BackfillMachine: {Type: String}
  TickFunction: {Type: String}
  CheckFunction: {Type: String}
  ReconcileFunction: {Type: String}
  ReasonsFunctionArn: {Type: String}

Conditions:
  HasKey: !Not [!Equals [!Ref KmsKeyArn, ""]]
  IsAuto: !Equals [!Ref KnowledgeBaseLogs, auto]
  # A knowledge base can have one delivery source, so someone else's is left alone unless asked for.
  Delivers: !Or [!Equals [!Ref KnowledgeBaseLogs, deliver], !And [!Condition IsAuto, !Equals [!Ref IsOwnKnowledgeBase, "true"]]]
  DeliversSecond: !And [!Condition Delivers, !Not [!Equals [!Ref SecondKnowledgeBaseId, ""]]]
  Joins: !Or [!Condition Delivers, !Not [!Or [!Condition IsAuto, !Equals [!Ref KnowledgeBaseLogs, none]]]]

Resources:
  # ---- The knowledge base's logs

  BedrockLogs:
    Type: AWS::Logs::LogGroup
    Condition: Delivers
    Properties:
      LogGroupName: !Sub /aws/vendedlogs/bedrock/${Stack}
      RetentionInDays: 30
      KmsKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]
      ResourcePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: delivery.logs.amazonaws.com}
            Action: [logs:CreateLogStream, logs:PutLogEvents]
            Resource: !Sub arn:${AWS::Partition}:logs:${AWS::Region}:${AWS::AccountId}:log-group:/aws/vendedlogs/bedrock/${Stack}:log-stream:*
            Condition:
              StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}
              ArnLike: {aws:SourceArn: !Sub "arn:${AWS::Partition}:logs:${AWS::Region}:${AWS::AccountId}:*"}

  DeliverySource:
    Type: AWS::Logs::DeliverySource
    Condition: Delivers
    Properties:
      Name: !Sub docweir-${KnowledgeBaseId}
      LogType: APPLICATION_LOGS
      ResourceArn: !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:knowledge-base/${KnowledgeBaseId}

  DeliveryDestination:
    Type: AWS::Logs::DeliveryDestination
    Condition: Delivers
    Properties:
      Name: !Sub docweir-${KnowledgeBaseId}
      DestinationResourceArn: !GetAtt BedrockLogs.Arn

  Delivery:
    Type: AWS::Logs::Delivery
    Condition: Delivers
    Properties:
      DeliverySourceName: !Ref DeliverySource
      DeliveryDestinationArn: !GetAtt DeliveryDestination.Arn

  SecondDeliverySource:
    Type: AWS::Logs::DeliverySource
    Condition: DeliversSecond
    Properties:
      Name: !Sub docweir-${SecondKnowledgeBaseId}
      LogType: APPLICATION_LOGS
      ResourceArn: !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:knowledge-base/${SecondKnowledgeBaseId}

  SecondDelivery:
    Type: AWS::Logs::Delivery
    Condition: DeliversSecond
    Properties:
      DeliverySourceName: !Ref SecondDeliverySource
      DeliveryDestinationArn: !GetAtt DeliveryDestination.Arn

  ReasonsPermission:
    Type: AWS::Lambda::Permission
    Condition: Joins
    Properties:
      FunctionName: !Ref ReasonsFunctionArn
      Action: lambda:InvokeFunction
      Principal: logs.amazonaws.com
      SourceAccount: !Ref AWS::AccountId
      SourceArn: !Sub
        - arn:${AWS::Partition}:logs:${AWS::Region}:${AWS::AccountId}:log-group:${Group}:*
        - Group: !If [Delivers, !Ref BedrockLogs, !Ref KnowledgeBaseLogs]

  ReasonsFilter:
    Type: AWS::Logs::SubscriptionFilter
    Condition: Joins
    DependsOn: ReasonsPermission
    Properties:
      LogGroupName: !If [Delivers, !Ref BedrockLogs, !Ref KnowledgeBaseLogs]
      DestinationArn: !Ref ReasonsFunctionArn
      FilterPattern: '{ $.event_type = "StartIngestionJob.ResourceStatusChanged" && ($.level != "INFO" || $.event.status = "*FAILED") }'

  # ---- Alarms on AWS's own metrics. The first spells out what the others take with `<<`.

  DocumentMachineAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: &failures
      <<: &alarm {Threshold: 0, ComparisonOperator: GreaterThanThreshold, EvaluationPeriods: 1, TreatMissingData: notBreaching, AlarmActions: [!Ref AlarmTopic]}
      AlarmDescription: A document could not be read and is waiting. The execution's error names the cause.
      Namespace: AWS/States
      MetricName: ExecutionsFailed
      Dimensions: [{Name: StateMachineArn, Value: !Ref DocumentMachine}]
      Statistic: Sum
      Period: 300

  SyncMachineAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: &sync
      <<: *failures
      AlarmDescription: A sync failed and its documents are waiting. The execution's error names the cause.
      Dimensions: [{Name: StateMachineArn, Value: !Ref SyncMachine}]

  SyncTimeoutAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *sync
      AlarmDescription: An ingestion job or its confirmation took over six hours.
      MetricName: ExecutionsTimedOut

  BackfillMachineAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *failures
      AlarmDescription: A backfill stopped. The execution's error names the cause.
      Dimensions: [{Name: StateMachineArn, Value: !Ref BackfillMachine}]

  DeadLetterAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *failures
      AlarmDescription: Inbox events were not taken in. Mend the cause in intake's log. Reconcile then catches up; purge the queue.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !Ref DeadLetterQueue}]

  TickErrorAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: &errors
      <<: *failures
      AlarmDescription: Bedrock keeps failing sound documents, a deletion is overdue, or the tick itself failed.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref TickFunction}]

  CheckErrorAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *errors
      AlarmDescription: The scheduled check did not finish, so nothing was checked. Its log names the cause.
      Dimensions: [{Name: FunctionName, Value: !Ref CheckFunction}]

  ReconcileErrorAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *errors
      AlarmDescription: The scheduled reconcile did not finish. Its log names the cause.
      Dimensions: [{Name: FunctionName, Value: !Ref ReconcileFunction}]

  # ---- Alarms on our metrics, which aws/telemetry.py derives from log lines

  MisconfiguredAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: &ours
      <<: [&metric {Namespace: !Sub "docweir/${Stack}", Dimensions: [{Name: service, Value: docweir}]}, *failures]
      AlarmDescription: A function lacks a right or a resource, or a whole job failed. The dashboard's errors name the cause.
      MetricName: Misconfigured

  RefusedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *ours
      AlarmDescription: Bedrock did not index a document, which is now held. `docweir status` gives its reason.
      MetricName: Refused

  UnnamedFailureAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *ours
      AlarmDescription: An ingestion job counted more failed files than it named. Read that job in the Bedrock console.
      MetricName: UnnamedFailures

  BedrockWarningAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *ours
      AlarmDescription: Bedrock logged a warning or a failure for a document. The dashboard lists its reasons.
      MetricName: BedrockWarnings

  ParserFailureAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *ours
      AlarmDescription: Parsers or readers failed on three files within an hour. The dashboard lists the reasons.
      MetricName: ParserFailures
      Period: 3600
      Threshold: 2

  FreshnessAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *ours
      AlarmDescription: An upload went live later than its collection's freshness target.
      MetricName: FreshnessUsed
      Statistic: Maximum
      Threshold: 100

  StaleResultsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *ours
      AlarmDescription: For an hour, search has had to drop outdated passages. Direct callers of Retrieve still get them.
      MetricName: StaleResults
      Period: 900
      EvaluationPeriods: 4

  SpendAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *ours
      AlarmDescription: Parsers and models cost more than DailyDollars within a day. The dashboard shows by which route.
      MetricName: Dollars
      Period: 86400
      Threshold: !Ref DailyDollars

  FailedCheckAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: &scheduled
      <<: *ours
      AlarmDescription: A golden case fails, or a source's access has changed. `docweir check` shows which.
      MetricName: FailedCases
      TreatMissingData: ignore  # it keeps its state between scheduled runs

  FieldDriftAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *scheduled
      AlarmDescription: Fields differ from their known values. FieldDriftPercent shows in which type of document.
      MetricName: DriftedFields

  StaleAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *scheduled
      AlarmDescription: Changes have waited past a freshness target. `docweir check --reconcile` shows where.
      MetricName: StaleDocuments

  QuarantineAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *alarm
      AlarmDescription: Over a quarter of the files read in an hour were held, of ten or more. The dashboard shows which types.
      Threshold: 0.25
      Metrics:
        - {Id: result, Expression: "IF(files >= 10, held, 0)"}
        - {Id: held, ReturnData: false, MetricStat: {Stat: Average, Period: 3600, Metric: {<<: *metric, MetricName: Quarantined}}}
        - {Id: files, ReturnData: false, MetricStat: {Stat: SampleCount, Period: 3600, Metric: {<<: *metric, MetricName: Quarantined}}}

  ConfidenceAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *alarm
      AlarmDescription: The median confidence of an hour's scored files, of ten or more, is under the gate's default.
      Threshold: 0.85
      ComparisonOperator: LessThanThreshold
      Metrics:
        - {Id: result, Expression: "IF(files >= 10, median, 1)"}
        - {Id: median, ReturnData: false, MetricStat: {Stat: p50, Period: 3600, Metric: {<<: *metric, MetricName: Confidence}}}
        - {Id: files, ReturnData: false, MetricStat: {Stat: SampleCount, Period: 3600, Metric: {<<: *metric, MetricName: Confidence}}}

  SyncStuckAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *alarm
      AlarmDescription: For an hour, changes have waited for sync and none has reached the index.
      EvaluationPeriods: 4
      Metrics:
        - {Id: result, Expression: "IF(FILL(live, 0) + FILL(removed, 0) > 0, 0, waiting)"}
        - {Id: waiting, ReturnData: false, MetricStat: {Stat: Minimum, Period: 900, Metric: {<<: *metric, MetricName: SyncWaiting}}}
        - {Id: live, ReturnData: false, MetricStat: {Stat: Sum, Period: 900, Metric: {<<: *metric, MetricName: Live}}}
        - {Id: removed, ReturnData: false, MetricStat: {Stat: Sum, Period: 900, Metric: {<<: *metric, MetricName: Removed}}}

  # ---- The dashboard. In each row, a metric over time stands beside the log lines that explain it.

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      DashboardName: !Sub ${Stack}-${AWS::Region}  # dashboards have no Region
      DashboardBody: !Sub |
        {"start": "-P1D", "widgets": [
          {"type": "metric", "width": 12, "properties": {"title": "Quarantine rate", "region": "${AWS::Region}", "period": 3600, "stat": "Average", "yAxis": {"left": {"min": 0, "max": 1}}, "metrics": [
            ["docweir/${Stack}", "Quarantined", "service", "docweir"]]}},
          {"type": "log", "width": 12, "properties": {"title": "Quarantine rate by document type", "region": "${AWS::Region}", "view": "table",
            "query": "SOURCE '${Logs}' | filter message = 'Decided' | stats count(*) as files, sum(quarantined) as held, avg(quarantined) * 100 as percent_held by document_type | sort held desc"}},
          {"type": "metric", "width": 12, "properties": {"title": "Confidence", "region": "${AWS::Region}", "period": 3600, "stat": "p50", "metrics": [
            ["docweir/${Stack}", "Confidence", "service", "docweir"],
            ["docweir/${Stack}", "Confidence", "service", "docweir", {"stat": "p10"}]]}},
          {"type": "log", "width": 12, "properties": {"title": "Confidence distribution", "region": "${AWS::Region}", "view": "bar",
            "query": "SOURCE '${Logs}' | filter message = 'Decided' and ispresent(score) | fields floor(score * 20) * 5 as from_percent | stats count(*) as files by from_percent | sort from_percent asc"}},
          {"type": "metric", "width": 12, "properties": {"title": "Parser failures", "region": "${AWS::Region}", "period": 3600, "stat": "Sum", "metrics": [
            ["docweir/${Stack}", "ParserFailures", "service", "docweir"]]}},
          {"type": "log", "width": 12, "properties": {"title": "Parser failures by reason", "region": "${AWS::Region}", "view": "table",
            "query": "SOURCE '${Logs}' | filter message = 'Decided' and parser_failed = 1 | stats count(*) as files by code, reason | sort files desc"}},
          {"type": "metric", "width": 12, "properties": {"title": "Ingestion outcomes", "region": "${AWS::Region}", "period": 3600, "stat": "Sum", "metrics": [
            ["docweir/${Stack}", "Live", "service", "docweir"],
            ["docweir/${Stack}", "Removed", "service", "docweir"],
            ["docweir/${Stack}", "Refused", "service", "docweir"],
            ["docweir/${Stack}", "Postponed", "service", "docweir"],
            ["docweir/${Stack}", "BedrockWarnings", "service", "docweir"]]}},
          {"type": "log", "width": 12, "properties": {"title": "Bedrock's reasons", "region": "${AWS::Region}", "view": "table",
            "query": "SOURCE '${Logs}' | filter message = 'Bedrock reported' | stats count(*) as reports, latest(document) as example by status, reason | sort reports desc"}},
          {"type": "metric", "width": 12, "properties": {"title": "Upload to live", "region": "${AWS::Region}", "period": 3600, "stat": "Maximum", "annotations": {"horizontal": [{"label": "Freshness target", "value": 100, "yAxis": "right"}]}, "metrics": [
            ["docweir/${Stack}", "UploadToLive", "service", "docweir", {"stat": "p50"}],
            ["docweir/${Stack}", "UploadToLive", "service", "docweir", {"stat": "p95"}],
            ["docweir/${Stack}", "FreshnessUsed", "service", "docweir", {"yAxis": "right"}]]}},
          {"type": "log", "width": 12, "properties": {"title": "Upload to live against each freshness target, in seconds", "region": "${AWS::Region}", "view": "table",
            "query": "SOURCE '${Logs}' | filter message = 'Live' and ispresent(seconds) | stats count(*) as files, pct(seconds, 95) as p95, max(seconds) as slowest, latest(target) as freshness by collection"}},
          {"type": "metric", "width": 12, "properties": {"title": "Search problems and waiting changes", "region": "${AWS::Region}", "period": 3600, "stat": "Maximum", "metrics": [
            ["docweir/${Stack}", "StaleResults", "service", "docweir", {"stat": "Sum"}],
            ["docweir/${Stack}", "KeywordSearchFailures", "service", "docweir", {"stat": "Sum"}],
            ["docweir/${Stack}", "StaleDocuments", "service", "docweir"],
            ["docweir/${Stack}", "SyncLag", "service", "docweir", {"yAxis": "right"}]]}},
          {"type": "metric", "width": 12, "properties": {"title": "Golden cases and repairs", "region": "${AWS::Region}", "period": 3600, "stat": "Maximum", "metrics": [
            ["docweir/${Stack}", "FailedCases", "service", "docweir"],
            ["docweir/${Stack}", "DriftedFields", "service", "docweir"],
            ["docweir/${Stack}", "RolledBack", "service", "docweir", {"stat": "Sum"}],
            ["docweir/${Stack}", "Repairs", "service", "docweir", {"stat": "Sum"}]]}},
          {"type": "metric", "width": 12, "properties": {"title": "Pages and dollars", "region": "${AWS::Region}", "period": 3600, "stat": "Sum", "metrics": [
            ["docweir/${Stack}", "Pages", "service", "docweir"],
            ["docweir/${Stack}", "Dollars", "service", "docweir", {"yAxis": "right"}]]}},
          {"type": "log", "width": 12, "properties": {"title": "Pages and dollars by route", "region": "${AWS::Region}", "view": "table",
            "query": "SOURCE '${Logs}' | filter message = 'Pages read' | stats sum(pages) as total_pages, sum(usd) as dollars by route | sort dollars desc"}},
          {"type": "metric", "width": 12, "properties": {"title": "Misconfiguration", "region": "${AWS::Region}", "period": 3600, "stat": "Sum", "metrics": [
            ["docweir/${Stack}", "Misconfigured", "service", "docweir"]]}},
          {"type": "log", "width": 12, "properties": {"title": "Errors", "region": "${AWS::Region}", "view": "table",
            "query": "SOURCE '${Logs}' | filter message in ['Misconfigured', 'Failed'] | stats count(*) as times, latest(document) as example by function_name, cause | sort times desc"}}
        ]}

Outputs:
  Dashboard:
    Value: !Sub https://console.aws.amazon.com/cloudwatch/home?region=${AWS::Region}#dashboards/dashboard/${Dashboard}

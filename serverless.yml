# For osls, the maintained Serverless Framework. `make deploy` runs it.
# The plugin builds the bundle, deploys sandbox-stack/ and writes the secrets. From the settings it
# adds the environment and any Bedrock rights, and replaces the values marked with an option's name.
service: lambda-slack-bot
frameworkVersion: "4"
configValidationMode: error

plugins:
  - ./scripts/osls-plugin.js

package:
  artifact: dist/app.zip

provider:
  name: aws
  runtime: python3.13
  stage: ${opt:stage, 'dev'}
  region: ${opt:region, env:AWS_REGION, 'us-east-1'}
  architecture: arm64 # ARCH
  memorySize: 1769 # MEMORY_MB
  logRetentionInDays: 30 # LOG_RETENTION_DAYS
  tracing:
    lambda: false # XRAY
  versionFunctions: false
  environment:
    DYNAMODB_TABLE_NAME: !Ref TableName
    PUBLIC_URL: !GetAtt HttpApi.ApiEndpoint
  iam:
    role:
      # osls adds the function's logs and its failure queue.
      statements:
        - Effect: Allow
          Action: [dynamodb:GetItem, dynamodb:PutItem, dynamodb:UpdateItem, dynamodb:DeleteItem]
          Resource: !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${TableName}
        - Effect: Allow
          Action: [dynamodb:Query]
          Resource: !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${TableName}/index/*
        - Effect: Allow
          Action: [lambda:InvokeFunction]
          Resource: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-bot
        - Effect: Allow
          Action: [lambda:InvokeFunction]
          Resource: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-sandbox
        - Effect: Allow
          Action: [lambda:GetAccountSettings] # scheduled runs take a third of the concurrency
          Resource: "*" # the action has no resource
        - Effect: Allow
          Action: [ssm:GetParametersByPath]
          Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/${self:service}/${sls:stage}/*

functions:
  bot:
    handler: app.lambda_handler
    timeout: 600 # for the job, which may draw; a request is acknowledged at once
    maximumRetryAttempts: 2
    maximumEventAge: 900 # a job that dies late in its ten minutes still gets a retry
    destinations:
      onFailure:
        type: sqs
        arn: !GetAtt FailureQueue.Arn
    events:
      - httpApi: POST /slack/events
      - httpApi: GET /oauth/{page+} # where a browser signs in
      - schedule:
          name: ${self:service}-${sls:stage}-tick
          rate: rate(1 minute)
          input:
            tick: true
      - sqs:
          arn: !GetAtt FailureQueue.Arn
          batchSize: 1
          # Lambda drops what does not match. Nobody waits for a tick, and one comes every minute.
          filterPatterns:
            - body:
                requestPayload:
                  tick: [{ exists: false }]
                  warm: [{ exists: false }]

custom:
  alarm: &alarm
    Statistic: Sum
    Period: 300
    EvaluationPeriods: 1
    Threshold: 1
    ComparisonOperator: GreaterThanOrEqualToThreshold
    TreatMissingData: notBreaching
    AlarmActions: [!Ref AlarmTopic]

resources:
  Parameters:
    TableName: # DYNAMODB_TABLE_NAME
      Type: String
      Default: ${self:service}-${sls:stage}
    UseExistingTable: # USE_EXISTING_TABLE
      Type: String
      Default: "false"
    AlarmEmail: # ALARM_EMAIL
      Type: String
      Default: ""

  Conditions:
    CreatesTable: !Equals [!Ref UseExistingTable, "false"]
    SendsEmail: !Not [!Equals [!Ref AlarmEmail, ""]]

  extensions:
    HttpApiStage:
      Properties:
        # Slack sends at most 30,000 events an hour, and retries one that is refused.
        DefaultRouteSettings:
          ThrottlingRateLimit: 50
          ThrottlingBurstLimit: 200

  Resources:
    Table:
      Type: AWS::DynamoDB::Table
      Condition: CreatesTable
      # Kept on removal, but not after a failed first deploy, where it would block the second.
      DeletionPolicy: RetainExceptOnCreate
      UpdateReplacePolicy: Retain
      Properties:
        TableName: !Ref TableName
        BillingMode: PAY_PER_REQUEST
        SSESpecification: { SSEEnabled: true }
        PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true }
        TimeToLiveSpecification: { AttributeName: expire_at, Enabled: true }
        AttributeDefinitions:
          - { AttributeName: id, AttributeType: S }
          - { AttributeName: user, AttributeType: S }
          - { AttributeName: expire_at, AttributeType: "N" }
          - { AttributeName: due, AttributeType: S }
          - { AttributeName: due_at, AttributeType: "N" }
        KeySchema:
          - { AttributeName: id, KeyType: HASH }
        GlobalSecondaryIndexes:
          - IndexName: user-index
            KeySchema:
              - { AttributeName: user, KeyType: HASH }
              - { AttributeName: expire_at, KeyType: RANGE }
            Projection: { ProjectionType: ALL }
          - IndexName: due-index
            KeySchema:
              - { AttributeName: due, KeyType: HASH }
              - { AttributeName: due_at, KeyType: RANGE }
            Projection: { ProjectionType: ALL }

    # Jobs that Lambda gave up on. The function reads them, and tells whoever is waiting.
    FailureQueue:
      Type: AWS::SQS::Queue
      Properties:
        QueueName: ${self:service}-${sls:stage}-failures
        SqsManagedSseEnabled: true
        MessageRetentionPeriod: 86400
        VisibilityTimeout: 660 # Lambda requires at least the function's timeout
        RedrivePolicy:
          deadLetterTargetArn: !GetAtt DeadQueue.Arn
          maxReceiveCount: 5

    # Where a record rests once even that has failed. Nothing reads it.
    DeadQueue:
      Type: AWS::SQS::Queue
      Properties:
        QueueName: ${self:service}-${sls:stage}-dead
        SqsManagedSseEnabled: true
        MessageRetentionPeriod: 345600

    AlarmTopic:
      Type: AWS::SNS::Topic
      Properties:
        TopicName: ${self:service}-${sls:stage}-alarms

    AlarmSubscription:
      Type: AWS::SNS::Subscription
      Condition: SendsEmail
      Properties:
        TopicArn: !Ref AlarmTopic
        Protocol: email
        Endpoint: !Ref AlarmEmail

    FailuresAlarm:
      Type: AWS::CloudWatch::Alarm
      Properties:
        <<: *alarm
        AlarmName: ${self:service}-${sls:stage}-failures
        AlarmDescription: Someone got a failure notice instead of an answer.
        Namespace: LambdaSlackBot
        MetricName: Failures
        Dimensions: [{ Name: Function, Value: !Ref BotLambdaFunction }]

    ErrorsAlarm:
      Type: AWS::CloudWatch::Alarm
      Properties:
        <<: *alarm
        AlarmName: ${self:service}-${sls:stage}-errors
        AlarmDescription: The function crashed, timed out or could not start.
        Namespace: AWS/Lambda
        MetricName: Errors
        Dimensions: [{ Name: FunctionName, Value: !Ref BotLambdaFunction }]

    ThrottlesAlarm:
      Type: AWS::CloudWatch::Alarm
      Properties:
        <<: *alarm
        AlarmName: ${self:service}-${sls:stage}-throttles
        AlarmDescription: The account has no Lambda concurrency left.
        Namespace: AWS/Lambda
        MetricName: Throttles
        Dimensions: [{ Name: FunctionName, Value: !Ref BotLambdaFunction }]

    DeadQueueAlarm:
      Type: AWS::CloudWatch::Alarm
      Properties:
        <<: *alarm
        AlarmName: ${self:service}-${sls:stage}-dead
        AlarmDescription: A job failed, and so did telling the person who asked.
        Namespace: AWS/SQS
        MetricName: ApproximateNumberOfMessagesVisible
        Statistic: Maximum
        Dimensions: [{ Name: QueueName, Value: !GetAtt DeadQueue.QueueName }]

  Outputs:
    RequestUrl:
      Description: For the Slack app's events, commands and interactivity
      Value: !Sub ${HttpApi.ApiEndpoint}/slack/events

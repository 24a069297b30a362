AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: docweir's POST_CHUNKING chunker alone, for a knowledge base that you already have.

Parameters:
  KnowledgeBaseId:
    Type: String
    AllowedPattern: "[0-9a-zA-Z]{10}"
    Description: The knowledge base that may call the chunker. It has to be in this account and Region.
  KnowledgeBaseRoleName:
    Type: String
    AllowedPattern: '[\w+=,.@-]{1,64}'
    Description: The name (not the ARN) of that knowledge base's service role. The stack adds one policy to it.
  Mode:
    Type: String
    Default: chunk
    AllowedValues: [chunk, enrich]
    Description: chunk makes the chunks. enrich keeps Bedrock's own and adds a section, pages and an id to each.
  # A named group in record_pattern lets a file's text set that metadata key. Never name one after an access key.
  ChunkSettings:
    Type: String
    Default: "{}"
    Description: 'Chunk settings as JSON, such as {"max_tokens": 300}.'
  EmbeddingModel:
    Type: String
    Default: titan2-1024
    AllowedValues: [titan2-1024, titan2-512, titan2-256, cohere-english, cohere-multilingual, nova-multimodal]
    Description: That knowledge base's model, whose input limit every chunk keeps. For another model with 8,192 tokens, leave the default.
  SourceBucket:
    Type: String
    Default: ""
    AllowedPattern: ^([a-z0-9][a-z0-9.-]{1,61}[a-z0-9](:[^/:*?$][^:*?$]*/)?)?$
    ConstraintDescription: must be BUCKET or BUCKET:PREFIX/, as in acme-files:docs/ (no s3://, and no other colon, star or $)
    Description: BUCKET or BUCKET:PREFIX/ in this account. The stack adds a data source on it that uses the chunker. Empty adds none.
  KmsKeyArn:
    Type: String
    Default: ""
    AllowedPattern: ^(arn:aws[a-z-]*:kms:[a-z0-9-]+:[0-9]{12}:key/[A-Za-z0-9-]+)?$
    ConstraintDescription: must be the ARN of a key, not its id or an alias
    Description: A customer-managed key for the intermediate bucket, the log and the data source's transient data.
  Architecture:
    Type: String
    Default: arm64
    AllowedValues: [arm64, x86_64]
    Description: Of the function. Give `sam build` the same value, or the deploy is refused.

Conditions:
  Enriches: !Equals [!Ref Mode, enrich]
  HasSource: !Not [!Equals [!Ref SourceBucket, ""]]
  HasNoPrefix: !Equals [!Select [1, !Split [":", !Sub "${SourceBucket}:"]], ""]
  HasKey: !Not [!Equals [!Ref KmsKeyArn, ""]]

Resources:
  # `sam build` fixes this path with its own Architecture, and the template there refuses a deploy with another one.
  BuiltFor:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: !Sub ../../layers/${Architecture}/built-for.yaml
      Parameters: {Architecture: !Ref Architecture}

  CoreLayer:
    Type: AWS::Serverless::LayerVersion
    DependsOn: BuiltFor
    Metadata: {BuildMethod: makefile, BuildArchitecture: !Ref Architecture, ContextPath: !Sub "../../layers/${Architecture}"}
    Properties:
      ContentUri: ../../layers/core
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [!Ref Architecture]
      RetentionPolicy: Delete

  ChunkerFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: ../../functions/chunker
      Handler: app.handler
      Runtime: python3.13
      Architectures: [!Ref Architecture]
      Layers: [!Ref CoreLayer]
      MemorySize: 1769  # one whole CPU
      Timeout: 300
      LoggingConfig: {LogGroup: !Ref Logs}
      Environment:
        Variables:
          POWERTOOLS_SERVICE_NAME: docweir
          CHUNK_MODE: !Ref Mode
          CHUNK_SETTINGS: !Ref ChunkSettings
          EMBEDDING_MODEL: !Ref EmbeddingModel
      Policies:
        - Statement:
            - {Effect: Allow, Action: [s3:GetObject, s3:PutObject], Resource: !Sub "${IntermediateBucket.Arn}/*"}
            # SAM lets a function write to any log group in the account.
            - {Effect: Deny, Action: [logs:CreateLogGroup, logs:CreateLogStream, logs:PutLogEvents], NotResource: !GetAtt Logs.Arn}
            - !If  # for the intermediate bucket and the log
              - HasKey
              - Effect: Allow
                Action: [kms:Encrypt, kms:ReEncryptFrom, kms:ReEncryptTo, kms:Decrypt, kms:GenerateDataKey, kms:GenerateDataKeyWithoutPlaintext, kms:DescribeKey]
                Resource: !Ref KmsKeyArn
                Condition: {StringLike: {kms:ViaService: [s3.*, logs.*]}}
              - !Ref AWS::NoValue

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: 30
      KmsKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  # Bedrock refuses the source bucket for this. The objects hold documents' full text, so they expire.
  IntermediateBucket:
    Type: AWS::S3::Bucket
    Metadata:
      checkov:
        skip:
          - {id: CKV_AWS_18, comment: "Access logs need a bucket of their own. CloudTrail's data events can record access."}
          - {id: CKV_AWS_21, comment: "A version would keep a document's text past its expiry."}
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - !If [HasKey, {BucketKeyEnabled: true, ServerSideEncryptionByDefault: {SSEAlgorithm: "aws:kms", KMSMasterKeyID: !Ref KmsKeyArn}}, {ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}}]
      PublicAccessBlockConfiguration: {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      LifecycleConfiguration: {Rules: [{Status: Enabled, ExpirationInDays: 1}]}

  IntermediateBucketPolicy:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref IntermediateBucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt IntermediateBucket.Arn, !Sub "${IntermediateBucket.Arn}/*"]
            Condition: {Bool: {aws:SecureTransport: "false"}}

  # Bedrock needs both this policy on the function and the one on the role below.
  ChunkerPermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref ChunkerFunction
      Action: lambda:InvokeFunction
      Principal: bedrock.amazonaws.com
      SourceAccount: !Ref AWS::AccountId
      SourceArn: !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:knowledge-base/${KnowledgeBaseId}

  KnowledgeBasePolicy:
    Type: AWS::IAM::Policy
    Properties:
      PolicyName: !Sub ${AWS::StackName}-chunker
      Roles: [!Ref KnowledgeBaseRoleName]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: lambda:InvokeFunction
            Resource: [!GetAtt ChunkerFunction.Arn, !Sub "${ChunkerFunction.Arn}:*"]  # Bedrock calls `:$LATEST`
          - Effect: Allow
            Action: s3:ListBucket
            Resource: !GetAtt IntermediateBucket.Arn
          - Effect: Allow
            Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
            Resource: !Sub ${IntermediateBucket.Arn}/*
          - !If [HasKey, {Effect: Allow, Action: [kms:Decrypt, kms:GenerateDataKey, kms:DescribeKey], Resource: !Ref KmsKeyArn}, !Ref AWS::NoValue]
          - !If
            - HasSource
            - Effect: Allow
              Action: [s3:ListBucket, s3:GetObject]
              Resource:
                - !Sub ["arn:${AWS::Partition}:s3:::${Name}", Name: !Select [0, !Split [":", !Ref SourceBucket]]]
                - !Sub
                  - arn:${AWS::Partition}:s3:::${Name}/${Prefix}*
                  - Name: !Select [0, !Split [":", !Ref SourceBucket]]
                    Prefix: !Select [1, !Split [":", !Sub "${SourceBucket}:"]]
              Condition: {StringEquals: {aws:ResourceAccount: !Ref AWS::AccountId}}
            - !Ref AWS::NoValue

  # Chunking cannot change in place, and a replacement is made while the old one exists. So the name includes the mode.
  DataSource:
    Type: AWS::Bedrock::DataSource
    Condition: HasSource
    DependsOn: [ChunkerPermission, KnowledgeBasePolicy]
    Properties:
      Name: !Sub ${AWS::StackName}-${Mode}
      KnowledgeBaseId: !Ref KnowledgeBaseId
      DataDeletionPolicy: DELETE  # only its own vectors
      ServerSideEncryptionConfiguration: !If [HasKey, {KmsKeyArn: !Ref KmsKeyArn}, !Ref AWS::NoValue]
      DataSourceConfiguration:
        Type: S3
        S3Configuration:
          BucketArn: !Sub ["arn:${AWS::Partition}:s3:::${Name}", Name: !Select [0, !Split [":", !Ref SourceBucket]]]
          InclusionPrefixes: !If [HasNoPrefix, !Ref AWS::NoValue, [!Select [1, !Split [":", !Sub "${SourceBucket}:"]]]]
      VectorIngestionConfiguration:
        ChunkingConfiguration: !If
          - Enriches
          - {ChunkingStrategy: FIXED_SIZE, FixedSizeChunkingConfiguration: {MaxTokens: 300, OverlapPercentage: 20}}
          - {ChunkingStrategy: NONE}
        CustomTransformationConfiguration:
          IntermediateStorage: {S3Location: {URI: !Sub "s3://${IntermediateBucket}/"}}
          Transformations:
            - StepToApply: POST_CHUNKING
              TransformationFunction: {TransformationLambdaConfiguration: {LambdaArn: !GetAtt ChunkerFunction.Arn}}

Outputs:
  SyncCommand:
    Condition: HasSource
    Description: Run this to index the bucket, now and after each change to it.
    Value: !Sub aws bedrock-agent start-ingestion-job --knowledge-base-id ${KnowledgeBaseId} --data-source-id ${DataSource.DataSourceId}
  ChunkerArn:
    Value: !GetAtt ChunkerFunction.Arn
  IntermediateUri:
    Value: !Sub s3://${IntermediateBucket}/
  VectorIngestionConfiguration:
    Description: The data source's settings, for `aws bedrock-agent create-data-source --vector-ingestion-configuration`.
    Value: !Sub
      - >-
        {${Chunking}"customTransformationConfiguration":
        {"intermediateStorage": {"s3Location": {"uri": "s3://${IntermediateBucket}/"}},
        "transformations": [{"stepToApply": "POST_CHUNKING", "transformationFunction":
        {"transformationLambdaConfiguration": {"lambdaArn": "${ChunkerFunction.Arn}"}}}]}}
      - Chunking: !If [Enriches, "", '"chunkingConfiguration": {"chunkingStrategy": "NONE"}, ']

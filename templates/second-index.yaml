AWSTemplateFormatVersion: "2010-09-09"
Description: The second index of a docweir stack, for `docweir reindex`. template.yaml gives the reasons for its settings.
Metadata:
  cfn-lint: {config: {ignore_checks: [W1100, W1101, W3002]}}  # `sam deploy` expands YAML's anchors, and uploads nested templates

# The first index has the same resources in template.yaml. Moving those here would replace them in existing stacks.

Parameters:
  StackName: {Type: String}
  VectorStore: {Type: String}
  IndexRoute: {Type: String}
  EmbeddingModel: {Type: String}
  EmbeddingModelId: {Type: String}
  Dimensions: {Type: Number}
  KmsKeyArn: {Type: String, Description: "This index's key."}
  StackKeyArn: {Type: String, Description: "The key of the buckets."}
  WorkBucketArn: {Type: String}
  IntermediateBucket: {Type: String}
  SupplementalBucket: {Type: String}
  ChunkerArn: {Type: String}
  AlarmTopic: {Type: String}
  NativeSources: {Type: String}
  NativeChunking: {Type: String}
  NativePrompt: {Type: String}
  ModelId: {Type: String}
  ModelName: {Type: String}
  PublishRole: {Type: String}
  SettleRole: {Type: String}
  ConfirmRole: {Type: String}
  ReindexRole: {Type: String}
  ReconcileRole: {Type: String}
  CheckRole: {Type: String}
  SearchRole: {Type: String}
  EndpointRole: {Type: String, Description: "Empty if the stack has no endpoint."}

Conditions:
  HasKey: !Not [!Equals [!Ref KmsKeyArn, ""]]
  HasStackKey: !Not [!Equals [!Ref StackKeyArn, ""]]
  HasEndpoint: !Not [!Equals [!Ref EndpointRole, ""]]
  UsesS3Vectors: !Equals [!Ref VectorStore, s3vectors]
  UsesOpenSearch: !Equals [!Ref VectorStore, opensearch]
  IsManaged: !Equals [!Ref VectorStore, managed]
  IsDirect: !Equals [!Ref IndexRoute, direct]
  HasNative: !Not [!Or [!Equals [!Ref NativeSources, none], !Condition IsManaged]]
  RunsJobs: !Or [!Not [!Condition IsDirect], !Condition HasNative]
  UsesCohere: !Or [!Equals [!Ref EmbeddingModel, cohere-english], !Equals [!Ref EmbeddingModel, cohere-multilingual]]
  UsesNovaEmbeddings: !Equals [!Ref EmbeddingModel, nova-multimodal]

Resources:
  SecondVectorBucket:
    Type: AWS::S3Vectors::VectorBucket
    Condition: UsesS3Vectors
    Properties:
      EncryptionConfiguration: !If [HasKey, {SseType: "aws:kms", KmsKeyArn: !Ref KmsKeyArn}, {SseType: AES256}]

  SecondVectorIndex:
    Type: AWS::S3Vectors::Index
    Condition: UsesS3Vectors
    Metadata: {cfn-lint: {config: {ignore_checks: [E3002]}}}
    Properties:
      VectorBucketArn: !GetAtt SecondVectorBucket.VectorBucketArn
      # CloudFormation replaces a named resource only if its name changes, so this one names the key too.
      IndexName: !Sub ["${EmbeddingModel}-${Key}", Key: &keyName !Select [0, !Split ["-", !Select [1, !Split [/, !If [HasKey, !Ref KmsKeyArn, /aws]]]]]]
      DataType: float32
      Dimension: !Ref Dimensions
      DistanceMetric: cosine
      MetadataConfiguration:
        NonFilterableMetadataKeys: [AMAZON_BEDROCK_TEXT, AMAZON_BEDROCK_METADATA]
        TextSearchConfigurations: [{MetadataKey: AMAZON_BEDROCK_TEXT, Language: en}]

  SecondOpenSearch:
    Type: AWS::CloudFormation::Stack
    Condition: UsesOpenSearch
    Properties:
      TemplateURL: opensearch.yaml
      Parameters:
        RoleName: !Ref SecondKnowledgeBaseRole
        IndexName: !Ref EmbeddingModel
        Dimensions: !Ref Dimensions
        KmsKeyArn: !Ref KmsKeyArn
        Name: !Sub ["docweir-2-${Stack}-${Key}", {Stack: !Select [0, !Split ["-", !Select [2, !Split [/, !Ref AWS::StackId]]]], Key: *keyName}]

  SecondKnowledgeBaseRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: bedrock.amazonaws.com}
            Action: sts:AssumeRole
            Condition:
              StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}
              ArnLike: {aws:SourceArn: !Sub "arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:knowledge-base/*"}
      Policies:
        - PolicyName: ingest
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: bedrock:InvokeModel, Resource: &embeddingModelArn !Sub "arn:${AWS::Partition}:bedrock:${AWS::Region}::foundation-model/${EmbeddingModelId}"}
              - !If [UsesNovaEmbeddings, {Effect: Allow, Action: [bedrock:InvokeModel, bedrock:GetAsyncInvoke], Resource: !Sub "arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:async-invoke/*"}, !Ref AWS::NoValue]
              - !If [UsesCohere, {Effect: Allow, Action: [aws-marketplace:Subscribe, aws-marketplace:ViewSubscriptions], Resource: "*", Condition: {StringEquals: {aws:CalledViaLast: bedrock.amazonaws.com}}}, !Ref AWS::NoValue]
              - !If [UsesS3Vectors, {Effect: Allow, Action: [s3vectors:GetIndex, s3vectors:PutVectors, s3vectors:GetVectors, s3vectors:DeleteVectors, s3vectors:QueryVectors], Resource: !GetAtt SecondVectorIndex.IndexArn}, !Ref AWS::NoValue]
              - Effect: Allow
                Action: s3:ListBucket
                Resource: [!Ref WorkBucketArn, !Sub "arn:${AWS::Partition}:s3:::${IntermediateBucket}", !Sub "arn:${AWS::Partition}:s3:::${SupplementalBucket}"]
              - {Effect: Allow, Action: s3:GetObject, Resource: &published !Sub "${WorkBucketArn}/second/published/*", Condition: {StringEquals: {aws:ResourceAccount: !Ref AWS::AccountId}}}
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
                Resource: [!Sub "arn:${AWS::Partition}:s3:::${IntermediateBucket}/*", !Sub "arn:${AWS::Partition}:s3:::${SupplementalBucket}/*"]
              - {Effect: Allow, Action: lambda:InvokeFunction, Resource: [!Ref ChunkerArn, !Sub "${ChunkerArn}:*"]}
              - !If [HasKey, {Effect: Allow, Action: [kms:Decrypt, kms:GenerateDataKey, kms:DescribeKey], Resource: !Ref KmsKeyArn}, !Ref AWS::NoValue]
              - !If [HasStackKey, {Effect: Allow, Action: [kms:Decrypt, kms:GenerateDataKey, kms:DescribeKey], Resource: !Ref StackKeyArn}, !Ref AWS::NoValue]
              # What was published under an earlier key.
              - {Effect: Allow, Action: kms:Decrypt, Resource: "*", Condition: {StringLike: {kms:ViaService: s3.*, "kms:EncryptionContext:aws:s3:arn": !Ref WorkBucketArn}}}

  SecondKnowledgeBase:
    Type: AWS::Bedrock::KnowledgeBase
    Properties:
      Name: !Sub ["${StackName}-2-${VectorStore}-${EmbeddingModel}-${Key}", Key: *keyName]
      RoleArn: !GetAtt SecondKnowledgeBaseRole.Arn
      KnowledgeBaseConfiguration: !If
        - IsManaged
        - Type: MANAGED
          ManagedKnowledgeBaseConfiguration:
            EmbeddingModelType: CUSTOM
            EmbeddingModelArn: *embeddingModelArn
            EmbeddingModelConfiguration: {BedrockEmbeddingModelConfiguration: {Dimensions: 1024, EmbeddingDataType: FLOAT32}}
            ServerSideEncryptionConfiguration: !If [HasKey, {KmsKeyArn: !Ref KmsKeyArn}, !Ref AWS::NoValue]
        - Type: VECTOR
          VectorKnowledgeBaseConfiguration:
            EmbeddingModelArn: *embeddingModelArn
            EmbeddingModelConfiguration: !If [UsesCohere, !Ref AWS::NoValue, {BedrockEmbeddingModelConfiguration: {Dimensions: !Ref Dimensions, EmbeddingDataType: FLOAT32}}]
            SupplementalDataStorageConfiguration:
              SupplementalDataStorageLocations:
                - {SupplementalDataStorageLocationType: S3, S3Location: {URI: !Sub "s3://${SupplementalBucket}"}}
      StorageConfiguration: !If
        - UsesS3Vectors
        - Type: S3_VECTORS
          S3VectorsConfiguration: {IndexArn: !GetAtt SecondVectorIndex.IndexArn}
        - !If
          - UsesOpenSearch
          - Type: OPENSEARCH_SERVERLESS
            OpensearchServerlessConfiguration:
              CollectionArn: !GetAtt SecondOpenSearch.Outputs.CollectionArn
              VectorIndexName: !Ref EmbeddingModel
              FieldMapping: {VectorField: AMAZON_BEDROCK_VECTOR, TextField: AMAZON_BEDROCK_TEXT, MetadataField: AMAZON_BEDROCK_METADATA}
          - !Ref AWS::NoValue

  SecondChunkerPermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref ChunkerArn
      Action: lambda:InvokeFunction
      Principal: bedrock.amazonaws.com
      SourceAccount: !Ref AWS::AccountId
      SourceArn: &knowledgeBaseArn !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:knowledge-base/${SecondKnowledgeBase}

  SecondDataSource:
    Type: AWS::Bedrock::DataSource
    DependsOn: SecondChunkerPermission
    Properties:
      Name: !Sub ${StackName}-${IndexRoute}
      KnowledgeBaseId: !Ref SecondKnowledgeBase
      ServerSideEncryptionConfiguration: !If [IsManaged, !Ref AWS::NoValue, !If [HasKey, {KmsKeyArn: !Ref KmsKeyArn}, !Ref AWS::NoValue]]
      DataDeletionPolicy: !If [IsManaged, !Ref AWS::NoValue, DELETE]
      DataSourceConfiguration: !If
        - IsManaged
        - Type: MANAGED_KNOWLEDGE_BASE_CONNECTOR
          ManagedKnowledgeBaseConnectorConfiguration:
            ConnectorParameters: {type: CUSTOM, version: "1", aclEnabled: false}
        - !If [IsDirect, {Type: CUSTOM}, {Type: S3, S3Configuration: {BucketArn: !Ref WorkBucketArn, InclusionPrefixes: [second/published/]}}]
      VectorIngestionConfiguration:
        ChunkingConfiguration: {ChunkingStrategy: NONE}
        CustomTransformationConfiguration: !If
          - IsDirect
          - !Ref AWS::NoValue
          - IntermediateStorage: {S3Location: {URI: !Sub "s3://${IntermediateBucket}/"}}
            Transformations:
              - StepToApply: POST_CHUNKING
                TransformationFunction: {TransformationLambdaConfiguration: {LambdaArn: !Ref ChunkerArn}}

  SecondNative:
    Type: AWS::CloudFormation::Stack
    Condition: HasNative
    DependsOn: SecondDataSource
    Properties:
      TemplateURL: native.yaml
      Parameters:
        Root: second/
        Sources: !Ref NativeSources
        Chunking: !Ref NativeChunking
        Prompt: !Ref NativePrompt
        ModelId: !Ref ModelId
        ModelName: !Ref ModelName
        VectorStore: !Ref VectorStore
        StackName: !Ref StackName
        KnowledgeBaseId: !Ref SecondKnowledgeBase
        KnowledgeBaseRoleName: !Ref SecondKnowledgeBaseRole
        KmsKeyArn: !Ref KmsKeyArn
        WorkBucketArn: !Ref WorkBucketArn
        IntermediateBucket: !Ref IntermediateBucket
        ChunkerArn: !Ref ChunkerArn
        AlarmTopic: !Ref AlarmTopic

  # ---- Each function may do to this index what it may do to the first. The reindex function does all three sync steps.

  SecondPublishPolicy:
    Type: AWS::IAM::Policy
    Properties:
      PolicyName: second-publish
      Roles: [!Ref PublishRole, !Ref ReindexRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: [s3:PutObject, s3:DeleteObject], Resource: *published}
          # Also without native sources, since a file may have to leave one that the stack no longer has.
          - {Effect: Allow, Action: [s3:PutObject, s3:DeleteObject], Resource: !Sub "${WorkBucketArn}/second/native/*"}
          - !If [HasNative, {Effect: Allow, Action: s3:DeleteObject, Resource: !Split [",", !GetAtt SecondNative.Outputs.Figures], Condition: {StringEquals: {aws:ResourceAccount: !Ref AWS::AccountId}}}, !Ref AWS::NoValue]
          - !If [RunsJobs, {Effect: Allow, Action: [bedrock:ListIngestionJobs, bedrock:StartIngestionJob], Resource: *knowledgeBaseArn}, !Ref AWS::NoValue]
          - !If [IsDirect, {Effect: Allow, Action: [s3:GetObject, s3:PutObject], Resource: &outbox !Sub "${WorkBucketArn}/direct/*"}, !Ref AWS::NoValue]
          - !If [IsDirect, {Effect: Allow, Action: s3:PutObject, Resource: &parts !Sub "${WorkBucketArn}/documents/*/chunks-*"}, !Ref AWS::NoValue]

  SecondSettlePolicy:
    Type: AWS::IAM::Policy
    Properties:
      PolicyName: second-settle
      Roles: [!Ref SettleRole, !Ref ReindexRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - !If [RunsJobs, {Effect: Allow, Action: bedrock:GetIngestionJob, Resource: *knowledgeBaseArn}, !Ref AWS::NoValue]
          - !If [IsDirect, {Effect: Allow, Action: [bedrock:IngestKnowledgeBaseDocuments, bedrock:DeleteKnowledgeBaseDocuments, bedrock:GetKnowledgeBaseDocuments, bedrock:StartIngestionJob], Resource: *knowledgeBaseArn}, !Ref AWS::NoValue]
          - !If [IsDirect, {Effect: Allow, Action: s3:ListBucket, Resource: !Ref WorkBucketArn}, !Ref AWS::NoValue]
          - !If [IsDirect, {Effect: Allow, Action: s3:GetObject, Resource: *published}, !Ref AWS::NoValue]
          - !If [IsDirect, {Effect: Allow, Action: [s3:GetObject, s3:DeleteObject], Resource: *parts}, !Ref AWS::NoValue]
          - !If [IsDirect, {Effect: Allow, Action: [s3:GetObject, s3:PutObject, s3:DeleteObject], Resource: *outbox}, !Ref AWS::NoValue]

  SecondConfirmPolicy:
    Type: AWS::IAM::Policy
    Properties:
      PolicyName: second-confirm
      Roles: [!Ref ConfirmRole, !Ref ReindexRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - !If [RunsJobs, {Effect: Allow, Action: bedrock:GetKnowledgeBaseDocuments, Resource: *knowledgeBaseArn}, !Ref AWS::NoValue]
          - !If [IsDirect, {Effect: Allow, Action: s3:GetObject, Resource: *outbox}, !Ref AWS::NoValue]
          - !If [UsesS3Vectors, {Effect: Allow, Action: bedrock:GetKnowledgeBase, Resource: *knowledgeBaseArn}, !Ref AWS::NoValue]
          - !If [UsesS3Vectors, {Effect: Allow, Action: s3vectors:GetIndex, Resource: !GetAtt SecondVectorIndex.IndexArn}, !Ref AWS::NoValue]

  SecondRetrievePolicy:
    Type: AWS::IAM::Policy
    Properties:
      PolicyName: second-retrieve
      Roles: [!Ref PublishRole, !Ref ConfirmRole, !Ref ReconcileRole, !Ref ReindexRole, !Ref CheckRole, !Ref SearchRole, &endpointRole !If [HasEndpoint, !Ref EndpointRole, !Ref AWS::NoValue]]
      PolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: bedrock:Retrieve, Resource: *knowledgeBaseArn}]

  SecondKeywordPolicy:
    Type: AWS::IAM::Policy
    Condition: UsesS3Vectors
    Properties:
      PolicyName: second-keywords
      Roles: [!Ref ReindexRole, !Ref CheckRole, !Ref SearchRole, *endpointRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: [s3vectors:QueryVectors, s3vectors:GetVectors], Resource: !GetAtt SecondVectorIndex.IndexArn}]

Outputs:
  KnowledgeBaseId: {Value: !Ref SecondKnowledgeBase}
  KnowledgeBaseArn: {Value: *knowledgeBaseArn}
  DataSourceId: {Value: !GetAtt SecondDataSource.DataSourceId}
  NativeDataSources: {Value: !If [HasNative, !GetAtt SecondNative.Outputs.DataSources, none]}
  VectorIndexArn: {Condition: UsesS3Vectors, Value: !GetAtt SecondVectorIndex.IndexArn}

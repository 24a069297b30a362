AWSTemplateFormatVersion: "2010-09-09"
Description: Data sources on which Bedrock parses and chunks the original files itself. See docs/how-to/manage-stack.md.
Metadata:
  cfn-lint: {config: {ignore_checks: [W1100, W1101]}}  # `sam deploy` expands YAML's anchors

Parameters:
  Root: {Type: String, Default: "", Description: "In front of the index's keys in the work bucket."}
  Sources: {Type: String}
  Chunking: {Type: CommaDelimitedList, Description: "The strategy, then its numbers."}
  Prompt: {Type: String}
  ModelId: {Type: String}
  ModelName: {Type: String, Description: "The model behind ModelId, or empty if that is not known."}
  VectorStore: {Type: String}
  StackName: {Type: String}
  KnowledgeBaseId: {Type: String}
  KnowledgeBaseRoleName: {Type: String}
  KmsKeyArn: {Type: String}
  WorkBucketArn: {Type: String}
  IntermediateBucket: {Type: String}
  ChunkerArn: {Type: String}
  AlarmTopic: {Type: String}

Rules:
  HierarchyNeedsOpenSearch:
    RuleCondition: {Fn::Contains: [!Ref Chunking, HIERARCHICAL]}
    Assertions:
      - Assert: !Equals [!Ref VectorStore, opensearch]
        AssertDescription: HIERARCHICAL puts each parent's text into metadata, which S3 Vectors limits. Use OpenSearch, or another NativeChunking.
  PromptNeedsTheModel:
    RuleCondition: !Not [!Equals [!Ref Prompt, ""]]
    Assertions:
      - Assert: {Fn::Contains: [[model, default+model, bda+model], !Ref Sources]}
        AssertDescription: Only the model parser takes a NativePrompt. Add model to NativeSources, or clear the prompt.

Conditions:
  HasDefault: !Or [!Equals [!Ref Sources, default], !Equals [!Ref Sources, default+bda], !Equals [!Ref Sources, default+model]]
  HasBda: !Or [!Equals [!Ref Sources, bda], !Equals [!Ref Sources, default+bda], !Equals [!Ref Sources, bda+model]]
  HasModel: !Or [!Equals [!Ref Sources, model], !Equals [!Ref Sources, default+model], !Equals [!Ref Sources, bda+model]]
  HasQuota: !Not [!Equals [!Ref Sources, default]]
  HasPrompt: !Not [!Equals [!Ref Prompt, ""]]
  HasKey: !Not [!Equals [!Ref KmsKeyArn, ""]]
  GrantsKey: !And [!Condition HasKey, !Condition HasBda]  # or BDA fails, and Bedrock falls back
  IsArn: !Equals [!Select [0, !Split [":", !Ref ModelId]], arn]
  IsBareModel: !Equals [!Select [2, !Split [., !Join ["", [!Ref ModelId, ..]]]], ""]  # a profile is GEOGRAPHY.PROVIDER.MODEL
  IsFixed: !Equals [!Select [0, !Ref Chunking], FIXED_SIZE]
  IsHierarchical: !Equals [!Select [0, !Ref Chunking], HIERARCHICAL]
  IsSemantic: !Equals [!Select [0, !Ref Chunking], SEMANTIC]

Resources:
  Grants:
    Type: AWS::IAM::Policy
    Properties:
      PolicyName: !Sub ${StackName}-native
      Roles: [!Ref KnowledgeBaseRoleName]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:GetObject
            Resource: !Sub ${WorkBucketArn}/${Root}native/*
            Condition: {StringEquals: {aws:ResourceAccount: !Ref AWS::AccountId}}
          - !If
            - HasBda
            - Effect: Allow
              Action: [bedrock:InvokeDataAutomationAsync, bedrock:GetDataAutomationStatus]
              Resource:
                - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:aws:data-automation-project/public-rag-default
                - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:data-automation-invocation/*
                - !Sub arn:${AWS::Partition}:bedrock:*:${AWS::AccountId}:data-automation-profile/*
            - !Ref AWS::NoValue
          - !If [GrantsKey, {Effect: Allow, Action: kms:CreateGrant, Resource: !Ref KmsKeyArn, Condition: {StringLike: {kms:ViaService: bedrock.*}}}, !Ref AWS::NoValue]
          - !If
            - HasModel
            - Effect: Allow
              Action: [bedrock:InvokeModel, bedrock:GetInferenceProfile]
              Resource:
                - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:*inference-profile/*${ModelName}
                - !Sub arn:${AWS::Partition}:bedrock:*::foundation-model/*${ModelName}  # wherever the profile sends it
            - !Ref AWS::NoValue

  # Parsing and chunking cannot change in place, and the replacement is made while the old data source still exists.
  # So each name spells out its settings. The three differ only in their parser.

  DefaultSource:
    Type: AWS::Bedrock::DataSource
    Condition: HasDefault
    DependsOn: Grants
    Properties:
      Name: !Join ["-", [!Ref StackName, default, !Join ["-", !Ref Chunking]]]
      KnowledgeBaseId: !Ref KnowledgeBaseId
      DataDeletionPolicy: DELETE
      ServerSideEncryptionConfiguration: !If [HasKey, {KmsKeyArn: !Ref KmsKeyArn}, !Ref AWS::NoValue]
      DataSourceConfiguration: {Type: S3, S3Configuration: {BucketArn: !Ref WorkBucketArn, InclusionPrefixes: [!Sub "${Root}native/default/"]}}
      VectorIngestionConfiguration:
        ChunkingConfiguration: &chunking
          ChunkingStrategy: !Select [0, !Ref Chunking]
          FixedSizeChunkingConfiguration: !If [IsFixed, {MaxTokens: !Select [1, !Ref Chunking], OverlapPercentage: !Select [2, !Ref Chunking]}, !Ref AWS::NoValue]
          HierarchicalChunkingConfiguration: !If [IsHierarchical, {LevelConfigurations: [{MaxTokens: !Select [1, !Ref Chunking]}, {MaxTokens: !Select [2, !Ref Chunking]}], OverlapTokens: !Select [3, !Ref Chunking]}, !Ref AWS::NoValue]
          SemanticChunkingConfiguration: !If [IsSemantic, {MaxTokens: !Select [1, !Ref Chunking], BufferSize: !Select [2, !Ref Chunking], BreakpointPercentileThreshold: !Select [3, !Ref Chunking]}, !Ref AWS::NoValue]
        CustomTransformationConfiguration: &enrich
          IntermediateStorage: {S3Location: {URI: !Sub "s3://${IntermediateBucket}/"}}
          Transformations: [{StepToApply: POST_CHUNKING, TransformationFunction: {TransformationLambdaConfiguration: {LambdaArn: !Ref ChunkerArn}}}]

  BdaSource:
    Type: AWS::Bedrock::DataSource
    Condition: HasBda
    DependsOn: Grants
    Properties:
      Name: !Join ["-", [!Ref StackName, bda, !Join ["-", !Ref Chunking]]]
      KnowledgeBaseId: !Ref KnowledgeBaseId
      DataDeletionPolicy: DELETE
      ServerSideEncryptionConfiguration: !If [HasKey, {KmsKeyArn: !Ref KmsKeyArn}, !Ref AWS::NoValue]
      DataSourceConfiguration: {Type: S3, S3Configuration: {BucketArn: !Ref WorkBucketArn, InclusionPrefixes: [!Sub "${Root}native/bda/"]}}
      VectorIngestionConfiguration:
        ParsingConfiguration: {ParsingStrategy: BEDROCK_DATA_AUTOMATION, BedrockDataAutomationConfiguration: {ParsingModality: MULTIMODAL}}
        ChunkingConfiguration: *chunking
        CustomTransformationConfiguration: *enrich

  ModelSource:
    Type: AWS::Bedrock::DataSource
    Condition: HasModel
    DependsOn: Grants
    Properties:
      Name: !Sub
        - ${StackName}-model-${Chunks}-${Model}${Version}
        - Chunks: !Join ["-", !Ref Chunking]
          Model: !Join ["-", !Split [., !Select [0, !Split [":", !Ref ModelId]]]]
          # No function can hash the prompt into the name.
          Version: !If [HasPrompt, !Join ["-", ["", !Select [0, !Split [":", !Ref Prompt]]]], ""]
      KnowledgeBaseId: !Ref KnowledgeBaseId
      DataDeletionPolicy: DELETE
      ServerSideEncryptionConfiguration: !If [HasKey, {KmsKeyArn: !Ref KmsKeyArn}, !Ref AWS::NoValue]
      DataSourceConfiguration: {Type: S3, S3Configuration: {BucketArn: !Ref WorkBucketArn, InclusionPrefixes: [!Sub "${Root}native/model/"]}}
      VectorIngestionConfiguration:
        ParsingConfiguration:
          ParsingStrategy: BEDROCK_FOUNDATION_MODEL
          BedrockFoundationModelConfiguration:
            ModelArn: !If
              - IsArn
              - !Ref ModelId
              - !If
                - IsBareModel
                - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}::foundation-model/${ModelId}
                - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:inference-profile/${ModelId}
            ParsingModality: MULTIMODAL
            ParsingPrompt: !If [HasPrompt, {ParsingPromptText: !Ref Prompt}, !Ref AWS::NoValue]
        ChunkingConfiguration: *chunking
        CustomTransformationConfiguration: *enrich

  QuotaAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: HasQuota
    Properties:
      AlarmDescription: A native parser has 800 files or more, and any past 1,000 are held. Move collections to docweir's own route.
      Namespace: !Sub docweir/${StackName}
      MetricName: NativeQuotaWarnings
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 0
      ComparisonOperator: GreaterThanThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

Outputs:
  DataSources:
    Value: !Sub
      - default=${Default},bda=${Bda},model=${Model}
      - Default: !If [HasDefault, !GetAtt DefaultSource.DataSourceId, ""]
        Bda: !If [HasBda, !GetAtt BdaSource.DataSourceId, ""]
        Model: !If [HasModel, !GetAtt ModelSource.DataSourceId, ""]
  Figures:
    Description: Where Bedrock keeps these data sources' figures, and nobody else's, whichever bucket that is.
    Value: !Sub
      - ${Folder}/${Bda}/*,${Folder}/${Model}/*
      - Folder: !Sub arn:${AWS::Partition}:s3:::*/aws/bedrock/knowledge_bases/${KnowledgeBaseId}
        Bda: !If [HasBda, !GetAtt BdaSource.DataSourceId, no-bda]
        Model: !If [HasModel, !GetAtt ModelSource.DataSourceId, no-model]

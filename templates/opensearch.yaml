AWSTemplateFormatVersion: "2010-09-09"
Description: docweir's OpenSearch Serverless collection and index. It is billed by the hour.

Parameters:
  Name: {Type: String}
  RoleName: {Type: String, Description: "The knowledge base's role."}
  IndexName: {Type: String}
  Dimensions: {Type: Number}
  KmsKeyArn: {Type: String, Default: ""}

Conditions:
  HasKey: !Not [!Equals [!Ref KmsKeyArn, ""]]

Resources:
  EncryptionPolicy:
    Type: AWS::OpenSearchServerless::SecurityPolicy
    Properties:
      Name: !Ref Name
      Type: encryption
      Policy: !Sub
        - '{"Rules": [{"ResourceType": "collection", "Resource": ["collection/${Name}"]}], ${Key}}'
        - Key: !If [HasKey, !Sub '"AWSOwnedKey": false, "KmsARN": "${KmsKeyArn}"', '"AWSOwnedKey": true']

  # CloudFormation makes the index from outside any VPC. Every request still needs IAM and the access policy.
  NetworkPolicy:
    Type: AWS::OpenSearchServerless::SecurityPolicy
    Properties:
      Name: !Ref Name
      Type: network
      Policy: !Sub '[{"Rules": [{"ResourceType": "collection", "Resource": ["collection/${Name}"]}], "AllowFromPublic": true}]'

  # The account, which stands for whoever deploys, manages the index. Only the knowledge base reads its documents.
  AccessPolicy:
    Type: AWS::OpenSearchServerless::AccessPolicy
    Properties:
      Name: !Ref Name
      Type: data
      Policy: !Sub |
        [
          {
            "Principal": ["arn:${AWS::Partition}:iam::${AWS::AccountId}:root"],
            "Rules": [{"ResourceType": "index", "Resource": ["index/${Name}/*"],
                       "Permission": ["aoss:CreateIndex", "aoss:DescribeIndex", "aoss:UpdateIndex", "aoss:DeleteIndex"]}]
          },
          {
            "Principal": ["arn:${AWS::Partition}:iam::${AWS::AccountId}:role/${RoleName}"],
            "Rules": [{"ResourceType": "index", "Resource": ["index/${Name}/*"],
                       "Permission": ["aoss:DescribeIndex", "aoss:UpdateIndex", "aoss:ReadDocument", "aoss:WriteDocument"]}]
          }
        ]

  # An access policy takes a minute to apply. The collection takes longer to start, so it comes second.
  Collection:
    Type: AWS::OpenSearchServerless::Collection
    DependsOn: [EncryptionPolicy, NetworkPolicy, AccessPolicy]
    Properties:
      Name: !Ref Name
      Type: VECTORSEARCH
      StandbyReplicas: DISABLED  # half the cost, and the index can be rebuilt from the ledger

  RolePolicy:
    Type: AWS::IAM::Policy
    DependsOn: Index  # a new index takes some seconds to answer, and CloudFormation waits as long for a policy
    Properties:
      PolicyName: opensearch
      Roles: [!Ref RoleName]
      PolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: aoss:APIAccessAll, Resource: !GetAtt Collection.Arn}]

  # Left to itself, OpenSearch would split "HR-north" into words that "hr-south" shares, take some strings for dates and
  # cut fractions off a field that began with a whole number. A filter may name a field or its `.keyword`: both are exact.
  # Filters need faiss, and hybrid search needs the text indexed.
  Index:
    Type: AWS::OpenSearchServerless::CollectionIndex
    Properties:
      Id: !Ref Collection
      IndexName: !Ref IndexName
      IndexSchema: !Sub |
        {
          "settings": {"index": {"knn": true}},
          "mappings": {
            "date_detection": false,
            "dynamic_templates": [
              {"exact": {"match_mapping_type": "string", "mapping": {"type": "keyword", "fields": {"keyword": {"type": "keyword"}}}}},
              {"whole": {"match_mapping_type": "long", "mapping": {"type": "double"}}},
              {"fractional": {"match_mapping_type": "double", "mapping": {"type": "double"}}}
            ],
            "properties": {
              "AMAZON_BEDROCK_VECTOR": {"type": "knn_vector", "dimension": ${Dimensions}, "method": {"name": "hnsw", "engine": "faiss", "space_type": "l2"}},
              "AMAZON_BEDROCK_TEXT": {"type": "text"},
              "AMAZON_BEDROCK_METADATA": {"type": "text", "index": false}
            }
          }
        }

Outputs:
  CollectionArn: {Value: !GetAtt Collection.Arn}

<project><modelVersion>4.0.0</modelVersion><groupId>ijen</groupId><artifactId>empty</artifactId><version>0</version></project>

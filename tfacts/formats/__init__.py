"""GraphDefs, MetaGraphDefs and SavedModels, as the `tfg` dialect. Only `formats` can be imported without protobuf."""

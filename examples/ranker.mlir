// A small saved model: a linear score, and a count of the requests served.
// `weights` and `bias` are only read once the model is loaded; `requests` changes on every call.
!weights = tensor<!tf_type.resource<tensor<1x4xf32>>>
!scalar = tensor<!tf_type.resource<tensor<f32>>>

module attributes {tf_saved_model.semantics} {
  "tf_saved_model.session_initializer"() {initializers = [@restore]} : () -> ()

  func.func @restore() attributes {tf_saved_model.exported_names = ["restore"]} {
    %weights = "tf.VarHandleOp"() {shared_name = "weights"} : () -> !weights
    %bias = "tf.VarHandleOp"() {shared_name = "bias"} : () -> !scalar
    %requests = "tf.VarHandleOp"() {shared_name = "requests"} : () -> !scalar
    %learned = "tf.Const"() {value = dense<[[0.5, -1.0, 2.0, 0.25]]> : tensor<1x4xf32>} : () -> tensor<1x4xf32>
    %zero = "tf.Const"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
    "tf.AssignVariableOp"(%weights, %learned) : (!weights, tensor<1x4xf32>) -> ()
    "tf.AssignVariableOp"(%bias, %zero) : (!scalar, tensor<f32>) -> ()
    "tf.AssignVariableOp"(%requests, %zero) : (!scalar, tensor<f32>) -> ()
    return
  }

  func.func @score(%features: tensor<?x4xf32> {tf_saved_model.index_path = ["features"]})
      -> (tensor<?x1xf32> {tf_saved_model.index_path = ["score"]}, tensor<f32> {tf_saved_model.index_path = ["count"]})
      attributes {tf_saved_model.exported_names = ["serving_default"]} {
    %weights = "tf.VarHandleOp"() {shared_name = "weights"} : () -> !weights
    %row = "tf.ReadVariableOp"(%weights) : (!weights) -> tensor<1x4xf32>
    %axes = "tf.Const"() {value = dense<[1, 0]> : tensor<2xi32>} : () -> tensor<2xi32>
    %column = "tf.Transpose"(%row, %axes) : (tensor<1x4xf32>, tensor<2xi32>) -> tensor<4x1xf32>
    %product = "tf.MatMul"(%features, %column) : (tensor<?x4xf32>, tensor<4x1xf32>) -> tensor<?x1xf32>
    %bias = "tf.VarHandleOp"() {shared_name = "bias"} : () -> !scalar
    %offset = "tf.ReadVariableOp"(%bias) : (!scalar) -> tensor<f32>
    %score = "tf.AddV2"(%product, %offset) : (tensor<?x1xf32>, tensor<f32>) -> tensor<?x1xf32>

    // The write goes through tf.Identity, where TensorFlow's own pass misses it and freezes the count.
    %requests = "tf.VarHandleOp"() {shared_name = "requests"} : () -> !scalar
    %count = "tf.ReadVariableOp"(%requests) : (!scalar) -> tensor<f32>
    %counter = "tf.Identity"(%requests) : (!scalar) -> !scalar
    %one = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
    "tf.AssignAddVariableOp"(%counter, %one) : (!scalar, tensor<f32>) -> ()
    return %score, %count : tensor<?x1xf32>, tensor<f32>
  }
}

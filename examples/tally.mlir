// Scales its input by a variable, and adds the result to a running total.
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %scale = "tf.VarHandleOp"() {shared_name = "scale"} : () -> tensor<!tf_type.resource<tensor<f32>>>
  %total = "tf.VarHandleOp"() {shared_name = "total"} : () -> tensor<!tf_type.resource<tensor<4xf32>>>
  %factor = "tf.ReadVariableOp"(%scale) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  %y = "tf.Mul"(%x, %factor) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
  "tf.AssignAddVariableOp"(%total, %y) : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<?xf32>) -> ()
  return %y : tensor<?xf32>
}

// Added to the configuration of JupyterLab's builder, which expects JavaScript that tsc has made.
// Types are only dropped here, so a build needs none of `devDependencies`; the linter checks them.
module.exports = {
  performance: false,
  resolve: { extensions: ['.ts', '.tsx', '.js'] },
  module: {
    rules: [
      {
        test: /\.tsx?$/,
        loader: 'builtin:swc-loader',
        options: {
          detectSyntax: 'auto',
          jsc: { target: 'es2022', transform: { useDefineForClassFields: false } },
        },
      },
    ],
  },
};
